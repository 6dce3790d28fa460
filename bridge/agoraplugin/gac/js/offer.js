// Keeps the gac tools out of the sessions of a project that has not opted in,
// where their schemas would cost tokens with every request.

import { existsSync } from 'node:fs'
import { join } from 'node:path'

/** @import { Bridge, Dsh } from '../../../js/types.js' */

/** @param {Bridge} bridge */
export function install({ ctx, declaration }) {
  const marker = declaration.sections[0]?.marker ?? ''
  const deny = declaration.tools.map(({ name }) => name)
  /** What gives a session the tools back. @type {Map<Dsh, () => void>} */
  const hidden = new Map()
  /** The sessions that this plugin prompts. A step's folder may have no project file. */
  const own = new WeakSet()
  /** @param {Dsh} agent */
  const show = (agent) => {
    hidden.get(agent)?.()
    hidden.delete(agent)
  }

  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    const { cwd } = agent.session.header
    if (!cwd) return
    const { kind, plugin } = message.source ?? {} // see PromptSource in session.go
    if (plugin === declaration.id || kind === `plugin:${declaration.id}`) own.add(agent)
    if (own.has(agent) || existsSync(join(cwd, marker))) show(agent)
    else if (!hidden.has(agent)) hidden.set(agent, agent.ctx.get('tools').restrict({ deny }))
  })
  ctx.on('agent/disposed', ({ agent }) => hidden.delete(agent))
  ctx.effect(() => () => [...hidden.keys()].map(show))
}
