// Runs sessions.js on stdio against the shapes that DSH 0.2.0 is said to have:
// log format 4, no session.events, no ctx.agent, and deltas only in frames. Its
// one stored session answers a prompt with the preset that was mounted.

import { EventEmitter } from 'node:events'
import { install } from '../../js/features/sessions.js'
import { StdioPeer } from '../../js/peer.js'

const events = new EventEmitter()
let mounted = ''

const session = {
  id: 'stored',
  header: { version: 4, cwd: '/work', agentPreset: 'standard' },
  snapshotEvents: () => [{ type: 'agent-preset/selected', data: { agentPreset: 'minimal' } }],
}

const agent = {
  id: session.id,
  session,
  cancel() {},
  async whenIdle() {},
  /** @param {{source: {kind: string}, content: {text: string}[]}} message */
  followup(message) {
    if (!message.source.kind.startsWith('plugin:')) return
    /** @param {string} type @param {object} data */
    const log = (type, data) => events.emit('session/event', session, { type, data: { turn: 1, step: 1, ...data } })
    events.emit('agent/inbox/claimed', { agent, message, turn: 1 })
    log('step/start', {})
    events.emit('agent/assistant-stream', { agent, frame: { type: 'chunk', chunk: { type: 'text-delta', text: 'preset ' } } })
    log('tool/ptc-dispatch-start', { subCallId: 'c1', name: 'bash', arguments: {} })
    const long = (/** @type {string} */ what) => (message.content[0]?.text === `a long ${what}` ? ' '.repeat(32 << 20) : '')
    log('tool/ptc-dispatch', { subCallId: 'c1', content: [{ type: 'text', text: `done${long('result')}` }] })
    log('assistant/message', { message: { content: [{ type: 'text', text: `preset ${mounted}${long('reply')}` }] } })
    log('turn/end', { reason: { kind: 'completed' } })
  },
}

/** @type {Record<string, unknown>} */
const services = {
  agents: {
    get() {},
    /** @param {{resumeSessionId: string, setup(ctx: object, agent: object): Promise<void>}} options */
    async resume({ resumeSessionId, setup }) {
      if (resumeSessionId !== session.id) throw new Error('unsupported log format 3')
      await setup({}, agent)
      return { agent, async dispose() {} }
    },
  },
  agentPresets: {
    /** @param {object} _ctx @param {string} preset */
    mount(_ctx, preset) {
      mounted = preset
    },
  },
  sessions: { flush() {} },
}

const root = { get: (/** @type {string} */ name) => services[name] }
const handlers = new Map()
/** @param {string} reason */
const fail = (reason) => {
  throw new Error(reason)
}
install(/** @type {any} */ ({ ctx: { ...root, root, on: events.on.bind(events) }, handle: handlers.set.bind(handlers), onGone() {}, warn: fail }))
new StdioPeer(process.stdin, process.stdout, handlers, fail)
