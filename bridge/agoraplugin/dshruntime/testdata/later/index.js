// Adds to a real DSH what later versions are said to do, each when a word in the
// prompt asks for it, and lets a test see which sessions are loaded.

export const inject = ['agents', 'commands', 'tools']

/** @param {any} message @param {string} word */
const says = (message, word) => JSON.stringify(message.content).includes(word)

/** @param {any} ctx */
export function apply(ctx) {
  const framed = new Set()

  ctx.on('agent/created', (/** @type {any} */ { agent }) => {
    const followup = agent.followup.bind(agent)
    agent.followup = (/** @type {any} */ message) => {
      if (says(message, 'BOTH_CHANNELS')) framed.add(agent.id)
      if (!says(message, 'DROP_ME')) followup(message)
    }
  })

  ctx.on('session/event', (/** @type {any} */ session, /** @type {any} */ { type, data }) => {
    if (type !== 'assistant/chunk' || !framed.has(session.id)) return
    ctx.emit('agent/assistant-stream', { agent: ctx.agents.get(session.id), frame: { type: 'chunk', chunk: data.chunk } })
  })

  ctx.on('agent/pre-step', (/** @type {any} */ { messages }, /** @type {() => unknown} */ next) =>
    messages.some((/** @type {any} */ message) => says(message, 'BLOCK_ME')) ? { kind: 'reject' } : next(),
  )

  ctx.tools.register({
    name: 'ask_by_waterfall',
    description: 'Ask as DSH does from 0.1.2 on.',
    parameters: { type: 'object' },
    output: { schema: {}, render: (/** @type {unknown} */ _args, /** @type {unknown} */ value) => [{ type: 'text', text: JSON.stringify(value) }] },
    execute: (/** @type {any} */ { questions }, /** @type {any} */ { agent, signal }) =>
      ctx.waterfall('user-questions/request', { questions, agent, signal }, async () => 'left for the web app'),
  })

  ctx.commands.register({
    name: 'loaded',
    description: 'List the loaded sessions.',
    handler: () => ({ kind: 'success', text: JSON.stringify(Object.fromEntries(ctx.agents.list().map((/** @type {any} */ a) => [a.id, a.status]))) }),
  })
}
