// Facts about the DSH process and its sessions, as Go's Host and Call.

import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @import { Context, Dsh } from './types.js' */

/** @param {Context} ctx */
export function describeHost(ctx) {
  const home = ctx.get('dshHomePath')?.() ?? (process.env.DSH_HOME || join(homedir(), '.dsh'))
  const base = ctx.baseUrl?.startsWith('file:') ? fileURLToPath(ctx.baseUrl) : ''
  const profile = basename(dirname(base)) === 'profiles' ? basename(base) : ''
  return { home: resolve(home), cwd: process.cwd(), profile, version: version() }
}

function version() {
  try {
    return String(JSON.parse(readFileSync(join(realpathSync(process.argv[1] ?? ''), '../../package.json'), 'utf8')).version ?? '')
  } catch {
    return ''
  }
}

/**
 * @param {Dsh} agent absent outside a session
 * @param {unknown} [id]
 */
export function describeCall(agent, id) {
  const header = agent?.session?.header
  const root = rootOf(agent)
  return { sessionId: agent?.id, cwd: header?.cwd, parentSessionId: parentOf(agent), rootSessionId: root?.id, rootCwd: root?.header.cwd, id: id?.toString() }
}

/** A session that a user forked names a parent too, and is no subagent. @param {Dsh} agent @returns {string | undefined} */
function parentOf(agent) {
  const header = agent?.session?.header
  return header?.origin === 'subagent' ? header.parentSession : undefined
}

/** Kept, since a subagent may outlive those between it and its root. @type {WeakMap<object, Dsh>} */
const roots = new WeakMap()

/** @param {Dsh} agent @returns {Dsh} the session that is no subagent's, if it can be found */
export function rootOf(agent) {
  const parent = parentOf(agent)
  if (!parent) return agent?.session
  if (!roots.get(agent)) roots.set(agent, rootOf(agent.ctx.get('agents').get(parent)))
  return roots.get(agent)
}

/** Whether a session's folder holds a path. @param {Dsh} session @param {string} marker */
export function isMarked(session, marker) {
  return Boolean(session?.header.cwd) && existsSync(join(session.header.cwd, marker))
}

/** @param {object} source @param {string} text */
export function messageFrom(source, text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}
