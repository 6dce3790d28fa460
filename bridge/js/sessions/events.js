// Follows what happens in held sessions. What it means is decided in session_run.go.

import { messageOf } from '../peer.js'
import { fromUser } from './hold.js'

/** @import { Bridge, Dsh } from '../types.js' */
/** @import { Hold } from './hold.js' */

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
export function forwardEvents({ ctx }, holds) {
  /** @param {string} id @param {string} type @param {unknown} data */
  const forward = (id, type, data) => {
    const hold = holds.get(id)
    if (hold?.ours) hold.send(type, data, id === hold.id ? undefined : id)
  }
  /** @param {Dsh} agent */
  const rootHold = (agent) => {
    const hold = holds.get(agent.id)
    return hold?.agent === agent ? hold : undefined
  }

  ctx.on('session/event', (session, { type, data, surfaceOp }) => {
    // A replacement is compaction rewriting the past.
    if (typeof surfaceOp !== 'object' && holds.get(session.id)?.request.events.includes(type)) forward(session.id, type, data)
  })
  ctx.on('agent/assistant-stream', ({ agent, frame }) => forward(agent.id, 'agent/assistant-stream', frame))
  ctx.on('agent/inbox/claimed', ({ agent, message, turn }) => rootHold(agent)?.claimed(message, turn))
  ctx.on('agent/error', ({ agent, error }) => rootHold(agent)?.send('agent/error', { reason: messageOf(error) }))
  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'running') rootHold(agent)?.reportIdle()
  })
  ctx.on('agent/created', ({ agent }) => {
    const { origin, parentSession } = agent.session.header
    const hold = holds.get(parentSession)
    if (origin !== 'subagent' || !hold?.ours) return
    holds.set(agent.id, hold)
    hold.children.set(agent.id, agent)
  })
  ctx.on('subagent/start', ({ id }) => forward(id, 'subagent/start', {}))
  ctx.on('subagent/end', ({ id }) => {
    forward(id, 'subagent/end', {})
    holds.get(id)?.reportIdle()
  })
}

/**
 * Unloading a session locks it in any page that shows it, so one that a user has
 * touched stays loaded, like the user's own.
 * @param {Bridge} bridge
 * @param {Map<string, Hold>} holds
 */
export function noticeUsers({ ctx }, holds) {
  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    const hold = holds.get(agent.id)
    if (hold && fromUser(message)) hold.dispose = undefined
  })
  // DSH does not announce that a page opened a session, but it then ties the page's model picker to it.
  ctx.on(
    'internal/listener',
    /** @this {Dsh} @param {string} event */
    function (event) {
      if (event !== 'agent/request') return
      for (const hold of holds.values()) if (hold.agent?.ctx.fiber === this.fiber) hold.dispose = undefined
    },
    /** @type {Dsh} */ ({ global: true }),
  )
}
