// Lends DSH sessions to Go. What their events mean is decided in session_run.go.

import { randomUUID } from 'node:crypto'
import { messageFrom } from '../host.js'
import { messageOf, unlessAborted } from '../peer.js'

/** @import { Bridge, Dsh, Peer } from '../types.js' */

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
class Hold {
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
    this.peer.notify(this.request.channel, { type, data, child })
  }

  async attach() {
    const { resume, provider, model, title, reasoningEffort, maxTokens } = this.request
    const usual = this.ctx.get('agentDefaultModel')?.currentSelection() ?? {}
    this.route = { ...(provider || model ? {} : usual), provider: provider || usual.provider, model: model || usual.model }
    Object.assign(this.route, reasoningEffort && { reasoningEffort }, maxTokens && { maxTokens })
    const preset = await this.#preset()
    // Owned by the root, or reloading the plugin would end a session that a user has open.
    const agents = /** @type {Dsh} */ (this.ctx).root.get('agents')
    try {
      if (!agents.get(this.id)) ({ agent: this.agent, dispose: this.dispose } = await this.#load(agents, preset))
    } catch (error) {
      if (!resume) throw error
      if (!agents.get(this.id)) return { unresumable: messageOf(error) } // else the web app loaded it first
    }
    this.agent ??= agents.get(this.id)
    const { header } = this.agent.session
    if (header.origin === 'subagent') return { unresumable: 'it belongs to a subagent' }
    if (!resume) this.#limit()
    if (!resume && title) await this.#attempt('name', () => this.ctx.get('sessionTitle')?.rename(this.agent.session, title))
    return { id: this.id, cwd: header.cwd, format: header.version, provider: this.route.provider, model: this.route.model }
  }

  #limit() {
    const { tools, permissions } = this.request
    if (permissions) this.ctx.get('permissionPresets').set(this.agent.session, permissions)
    if (!tools) return
    const service = this.agent.ctx.get('tools')
    const known = service.schemas(this.agent).map((/** @type {Dsh} */ schema) => schema.name)
    /** @param {string} name */
    const wanted = (name) => tools.some((entry) => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry))
    service.restrict({ allow: known.filter(wanted) })
  }

  /** Throws for an unknown preset, which is no fault of the session. @returns {Promise<string | undefined>} */
  async #preset() {
    const { resume, preset } = this.request
    if (resume && !preset) return undefined
    return (await this.ctx.get('agentPresets')?.resolve(preset || undefined))?.id
  }

  /** @param {Dsh} agents @param {string | undefined} preset */
  async #load(agents, preset) {
    const { resume, cwd } = this.request
    const options = {
      agentOptions: { provider: this.route.provider, model: this.route.model },
      /** @param {Dsh} agentCtx @param {Dsh} [agent] */
      setup: async (agentCtx, agent = 'agent' in agentCtx ? agentCtx.agent : undefined) => {
        await this.ctx.get('agentPresets')?.mount(agentCtx, preset ?? (agent && presetOf(agent.session)))
      },
    }
    if (!resume) return agents.create({ ...options, sessionId: this.id, meta: { cwd, ...(preset && { agentPreset: preset }) } })
    const handle = await agents.resume({ ...options, resumeSessionId: resume })
    withdrawQueued(handle.agent) // left by a DSH that was killed
    return handle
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
    await this.#attempt('stop', () => this.stop())
    // A DSH that is stopping may have closed its sessions already.
    await this.#attempt('save', () => this.ctx.get('sessions')?.flush(this.agent.session))
    await this.#attempt('unload', () => this.dispose?.())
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
  async #attempt(verb, step) {
    try {
      await step()
    } catch (error) {
      this.bridge.warn(`cannot ${verb} session ${this.id}: ${messageOf(error)}`)
    }
  }
}

/** @param {Dsh} message */
function fromUser(message) {
  return message.source?.kind === 'user'
}

/** A user may have picked another preset than the header names. @param {Dsh} session */
function presetOf(session) {
  /** @type {Dsh[]} */
  const events = session.snapshotEvents?.() ?? session.events ?? []
  return events.findLast((event) => event.type === 'agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset
}

/** Removes the queued prompts that no user wrote. @param {Dsh} agent */
function withdrawQueued({ inbox }) {
  for (const message of [...(inbox?.nextTurn ?? [])]) if (!fromUser(message)) inbox.remove(message.id)
}

/** @param {Bridge} bridge */
export function install(bridge) {
  /** By the id of the session, or of one of its subagents. @type {Map<string, Hold>} */
  const holds = new Map()
  serveGo(bridge, holds)
  forwardEvents(bridge, holds)
  forwardRequests(bridge, holds)
  noticeUsers(bridge, holds)
}

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
function serveGo(bridge, holds) {
  /** @type {Map<string, Hold>} */
  const channels = new Map()
  /** @param {string} channel */
  const held = (channel) => {
    const hold = channels.get(channel)
    if (!hold) throw new Error('the session was released')
    return hold
  }
  /** @param {Hold} hold @param {AbortSignal} signal */
  const open = async (hold, signal) => {
    for (let earlier = holds.get(hold.id); earlier; earlier = holds.get(hold.id)) {
      await unlessAborted(earlier.released.promise, signal)
    }
    holds.set(hold.id, hold)
    return hold.attach()
  }
  /** @param {string} channel */
  const release = async (channel) => {
    const hold = held(channel)
    channels.delete(channel)
    await hold.close()
    for (const id of [hold.id, ...hold.children.keys()]) if (holds.get(id) === hold) holds.delete(id)
    hold.released.resolve()
  }

  bridge.handle('session/open', (/** @type {OpenRequest} */ request, { peer, signal }) => {
    const hold = new Hold(bridge, peer, request)
    channels.set(request.channel, hold)
    hold.opening = open(hold, signal)
    return hold.opening
  })
  bridge.handle('session/prompt', ({ channel, text, source }) => held(channel).prompt(text, source))
  bridge.handle('session/steer', ({ channel, text, source }) => held(channel).steer(text, source))
  bridge.handle('session/cancel', async ({ channel }) => {
    const hold = held(channel)
    await hold.stop()
    if (!hold.ours) hold.send('bridge/taken')
  })
  bridge.handle('session/release', ({ channel }) => (channels.has(channel) ? release(channel) : undefined))
  bridge.onGone(async () => {
    await Promise.all([...channels.keys()].map(release))
    await Promise.all([...holds.values()].map((hold) => hold.released.promise)) // Go had begun to release these
  })
}

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
function forwardEvents({ ctx }, holds) {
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

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
function forwardRequests({ ctx }, holds) {
  /**
   * Takes over a waterfall for our turns. Without prepend the web app would get it first.
   * @param {string} event
   * @param {(hold: Hold, request: Dsh, next: () => Dsh) => unknown} answer
   */
  const intercept = (event, answer) => {
    /** @param {Dsh} request @param {() => Dsh} next */
    const listener = (request, next) => {
      const hold = holds.get(request.agent?.id)
      return hold?.ours && hold.agent === request.agent ? answer(hold, request, next) : next()
    }
    ctx.on(event, listener, { prepend: true })
  }
  /** @param {Hold} hold @param {unknown} questions @param {AbortSignal} signal */
  const ask = (hold, questions, signal) => hold.peer.call(`${hold.request.channel}/ask`, { questions }, { signal })

  intercept('approval/request', async (hold, { toolName, callId, reason, signal }) => {
    try {
      if (await hold.peer.call(`${hold.request.channel}/approve`, { toolName, callId, reason }, { signal })) return 'allowed-once'
    } catch (error) {
      if (!signal?.aborted) hold.refusals.set(callId, messageOf(error))
    }
    return 'rejected'
  })
  // Whatever the reason, DSH would tell the model that the user rejected the call.
  /** @param {Dsh} exec @param {Dsh} result @param {() => Dsh} next */
  const explain = (exec, result, next) => {
    const refusals = holds.get(exec.agent?.id)?.refusals
    const why = refusals?.get(exec.callId)
    refusals?.delete(exec.callId)
    return why && result.isError ? { kind: 'block', feedback: [{ type: 'text', text: `Error: ${why}` }] } : next()
  }
  ctx.on('tools/post-execute', explain, { prepend: true })
  intercept('user-questions/request', (hold, { questions, signal }) => ask(hold, questions, signal))
  // Hosts without that waterfall have one provider of answers, which is the web app.
  intercept('tools/execute', async (hold, exec, next) => {
    if (typeof ctx.get('userQuestions')?.registerProvider !== 'function') return next()
    if (exec.name === 'exit_plan_mode') throw new Error('nobody is there to review a plan; ask a question, or give it as your answer')
    if (exec.name !== 'ask_user_question') return next()
    return { isError: false, value: await ask(hold, exec.arguments?.questions, exec.signal), content: [] }
  })
  // A session that was already loaded has a model of its own.
  intercept('agent/request', async ({ route }, _request, next) => {
    const { reasoningEffort, ...config } = await next()
    const same = config.provider === route.provider && config.model === route.model
    return { ...config, ...(same && reasoningEffort && { reasoningEffort }), ...route }
  })
}

/**
 * Unloading a session locks it in any page that shows it, so one that a user has
 * touched stays loaded, like the user's own.
 * @param {Bridge} bridge
 * @param {Map<string, Hold>} holds
 */
function noticeUsers({ ctx }, holds) {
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
