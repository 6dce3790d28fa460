// Reaches the user's own sessions for the gac flavor: their question dialog, and
// their inbox. See dialog.go and notices.go.

/** @import { Bridge, Dsh } from '../../../js/types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  const { ctx } = bridge
  /** Sessions that Go has something for, and that were busy or not loaded. @type {Set<string>} */
  const awaited = new Set()
  /** Ends the wait for a message to reach its session's log, by its id. @type {Map<string, () => void>} */
  const unlogged = new Map()

  bridge.handle('gac/ask', ({ sessionId, question }, { signal }) => {
    const agent = ctx.get('agents')?.get(sessionId)
    const dialog = ctx.get('userQuestions')
    if (!agent || !dialog) throw new Error('this DSH has no question dialog')
    return dialog.ask({ agent, signal, questions: [question] })
  })

  bridge.handle('gac/format', (/** @type {string} */ sessionId) => {
    awaited.add(sessionId)
    return idleAgent(sessionId)?.session.header.version ?? null
  })

  // Answers whether the session's saved log has the message.
  bridge.handle('gac/tell', async ({ sessionId, message }) => {
    const agent = idleAgent(sessionId)
    if (!agent) return false
    awaited.delete(sessionId)
    if (!isLogged(agent.session, message.id)) {
      const logged = new Promise((resolve) => unlogged.set(message.id, () => resolve(undefined)))
      try {
        agent.inbox?.remove(message.id) // left by a DSH that was killed
        agent.followup(message)
        await Promise.race([logged, agent.whenIdle()])
      } finally {
        unlogged.delete(message.id)
      }
    }
    await ctx.get('sessions')?.flush(agent.session)
    return true
  })

  /** @param {string} sessionId */
  const idleAgent = (sessionId) => {
    const agent = ctx.get('agents')?.get(sessionId)
    return agent?.status === 'idle' ? agent : undefined
  }
  /** @param {{agent: Dsh}} event */
  const wakeGo = ({ agent }) => {
    if (awaited.has(agent.id)) bridge.call('gac/reachable', {}).catch(() => {}) // a Go that starts again looks by itself
  }
  ctx.on('agent/created', wakeGo)
  ctx.on('agent/status', (event) => event.status === 'idle' && wakeGo(event))
  ctx.on('session/event', (_session, { type, data }) => type === 'user/message' && unlogged.get(data.id)?.())
}

/** @param {Dsh} session @param {string} id */
function isLogged(session, id) {
  /** @type {Dsh[]} */
  const events = session.snapshotEvents?.() ?? session.events ?? []
  return events.some(({ type, data }) => type === 'user/message' && data.id === id)
}
