// Facts about the DSH process and its sessions, as Go's Host and Call.

import { readFileSync, realpathSync } from 'node:fs'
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
  return { sessionId: agent?.id, cwd: header?.cwd, parentSessionId: header?.parentSession, id: id?.toString() }
}
