import { randomUUID } from 'node:crypto'
import { messageFrom } from '../host.js'
import { messageOf } from '../peer.js'

/** @import { Bridge, Dsh, Peer } from '../types.js' */

const TOOL_RESULTS = ['tool/result', 'tool/code-dispatch', 'tool/ptc-dispatch']
const LONG_TEXT = 1 << 20

/**
 * See openRequest in session.go.
 * @typedef {object} OpenRequest
 * @property {string} channel the method that Go listens on
 * @property {string[]} events the types of session event that Go reads
 * @property {string} resume
 * @property {string} provider
 * @property {string} model
 * @property {string} preset
 * @property {string} cwd
 * @property {string} title
 * @property {string} [reasoningEffort]
 * @property {number} [maxTokens]
 * @property {string[]} [tools]
 * @property {string} [permissions]
 */

/** Go's use of one session, from open to release. */
export class Hold {
  /** @type {Dsh} */
  agent
  /** @type {{provider?: string, model?: string, reasoningEffort?: string, maxTokens?: number}} */
  route = {}
  /** Set while nobody else uses the session. @type {(() => Promise<void>) | undefined} */
  dispose
  promptId = ''
  /** Whether the session is working for Go: from our prompt's turn until a user's. */
  ours = false
  turn = 0
  stopping = false
  /** Steers, by id, that the model has yet to be given. @type {Map<string, object>} */
  steers = new Map()
  /** Why Go refused a call, by the call's id, until its result. @type {Map<string, string>} */
  refusals = new Map()
  /** Subagents at any depth, by id. @type {Map<string, Dsh>} */
  children = new Map()
  /** Background jobs that are older than our turn. @type {Set<string>} */
  earlierJobs = new Set()
  /** @type {Promise<unknown>} */
  opening = Promise.resolve()
  released = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())

  /**
   * @param {Bridge} bridge
   * @param {Peer} peer
   * @param {OpenRequest} request
   */
  constructor(bridge, peer, request) {
    this.bridge = bridge
    this.ctx = bridge.ctx
    this.peer = peer
    this.request = request
    this.id = request.resume || `session-${randomUUID()}`
  }

  /** @param {string} type @param {unknown} [data] @param {string} [child] */
  send(type, data, child) {
    const sent = (/** @type {object} */ notice) => this.peer.notify(this.request.channel, notice)
    if (sent({ type, data, child })) return
    // A tool's result only informs. Without any other event, an answer or an approval could be wrong.
    if (TOOL_RESULTS.includes(type) && sent({ type, data: abridged(data), child })) return
    sent({ type: 'bridge/oversize', data: { type } })
  }

  /** @param {string} text @param {object} source */
  prompt(text, source) {
    const message = messageFrom(source, text)
    this.promptId = message.id
    this.stopping = false
    this.send('bridge/prompt')
    this.agent.followup(message)
    this.reportIdle()
  }

  /** Before our turn the message is kept, or a user's turn would get it. @param {string} text @param {object} source */
  steer(text, source) {
    if (this.stopping) return
    const message = messageFrom(source, text)
    this.steers.set(message.id, message)
    if (!this.ours) return
    this.send('bridge/steer')
    this.agent.steer(message)
  }

  reportIdle() {
    this.agent.whenIdle().then(
      () => this.send('bridge/idle'),
      (/** @type {unknown} */ error) => this.send('bridge/lost', { reason: messageOf(error) }),
    )
  }

  /** @param {Dsh} message @param {number} turn */
  claimed(message, turn) {
    this.steers.delete(message.id)
    if (message.id === this.promptId) {
      if (!this.ours) {
        this.earlierJobs = new Set(this.#jobs())
        for (const kept of this.steers.values()) this.agent.steer(kept)
      }
      this.ours = true
      this.turn = turn
    } else if (this.ours && turn !== this.turn && fromUser(message)) {
      this.ours = false
      this.send('bridge/taken')
    } else if (this.ours && this.stopping) {
      this.#cancel() // before the model is told that a subagent was stopped
    }
  }

  /** Ends all that our prompts started, and nothing that a user did. */
  async stop() {
    this.stopping = true
    for (const id of [this.promptId, ...this.steers.keys()]) this.agent.inbox?.remove(id)
    this.steers.clear()
    if (!this.ours) return
    this.#cancel()
    for (const id of this.#jobs()) {
      if (!this.earlierJobs.has(id)) this.ctx.get('jobs').kill(id, this.agent, 'the work that started it has ended')
    }
    const direct = []
    for (const child of this.children.values()) {
      child.cancel({ kind: 'user' })
      if (child.session.header.parentSession === this.id) direct.push(child.id)
    }
    if (direct.length) await this.ctx.get('subagents').drainContinuableChildren?.(this.agent, direct)
    if (!this.ours) return
    this.#cancel() // a plugin that is being reloaded no longer hears of claims
    // A user's queued message may start a turn that is not ours to wait for.
    if (!this.agent.inbox?.nextTurn.some(fromUser)) await this.agent.whenIdle()
  }

  async close() {
    await this.opening.catch(() => {}) // Go was told
    if (!this.agent) return
    await this.attempt('stop', () => this.stop())
    // A DSH that is stopping may have closed its sessions already.
    await this.attempt('save', () => this.ctx.get('sessions')?.flush(this.agent.session))
    await this.attempt('unload', () => this.dispose?.())
  }

  #cancel() {
    withdrawQueued(this.agent)
    this.agent.cancel({ kind: 'user' }, { keepInbox: true })
  }

  /** @returns {string[]} */
  #jobs() {
    /** @type {Dsh[]} */
    const visible = this.ctx.get('jobs')?.list(this.agent) ?? []
    return visible.filter((job) => job.ownerSession === this.id).map((job) => job.id)
  }

  /** @param {string} verb @param {() => unknown} step */
  async attempt(verb, step) {
    try {
      await step()
    } catch (error) {
      this.bridge.warn(`cannot ${verb} session ${this.id}: ${messageOf(error)}`)
    }
  }
}

/** @param {unknown} data */
function abridged(data) {
  return JSON.parse(JSON.stringify(data, (_key, v) => (typeof v === 'string' && v.length > LONG_TEXT ? `[${v.length} characters left out]` : v)))
}

/** @param {Dsh} message */
export function fromUser(message) {
  return message.source?.kind === 'user'
}

/** Removes the queued prompts that no user wrote. @param {Dsh} agent */
export function withdrawQueued({ inbox }) {
  for (const message of [...(inbox?.nextTurn ?? [])]) if (!fromUser(message)) inbox.remove(message.id)
}
