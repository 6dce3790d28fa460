import { realpathSync } from 'node:fs'
import { sep } from 'node:path'
import { describeCall, isMarked, messageFrom, rootOf } from '../host.js'
import { messageOf, Unavailable, unlessAborted } from '../peer.js'

/** @import { Bridge, Dsh, Guard } from '../types.js' */

/** Which sessions a guard covers. See Marker in guard.go. */
class Reach {
  folder = ''
  /** By session, until its next turn. @type {WeakMap<object, boolean>} */
  known = new WeakMap()

  /** @param {string} marker */
  constructor(marker) {
    this.marker = marker
  }

  /** @param {Dsh} agent absent outside a session @returns {boolean} */
  covers(agent) {
    if (!this.marker) return true
    return this.#holds(rootOf(agent)) || this.#holds(agent?.session)
  }

  /** @param {Dsh} session */
  inFolder(session) {
    const cwd = session?.header.cwd
    return Boolean(this.folder && cwd) && (real(cwd) + sep).startsWith(this.folder + sep)
  }

  /** @param {Dsh} session */
  #holds(session) {
    if (!session?.header.cwd) return false
    if (!this.known.has(session)) this.known.set(session, isMarked(session, this.marker) || this.inFolder(session))
    return this.known.get(session) === true
  }
}

/** @param {string} path */
function real(path) {
  try {
    return realpathSync.native(path)
  } catch {
    return path // it has been removed
  }
}

/** @param {Bridge} bridge */
export function install(bridge) {
  for (const guard of bridge.declaration.guards) {
    const reach = new Reach(guard.marker)
    bridge.handle(`guard-folder/${guard.name}`, (dir) => {
      reach.folder = real(dir)
    })
    checkCalls(bridge, guard, reach, followTurns(bridge, guard, reach))
  }
}

/**
 * @param {Bridge} bridge
 * @param {Guard} guard
 * @param {Reach} reach
 * @param {WeakMap<object, Promise<void>>} told
 */
function checkCalls(bridge, { name, tools, harmless, timeoutMs }, reach, told) {
  /** @param {Dsh} exec */
  const covers = (exec) => (tools.length === 0 || tools.includes(exec.name)) && reach.covers(exec.agent)
  const allowed = new WeakSet()

  /** @param {Dsh} exec @param {() => unknown} next */
  const ask = async (exec, next) => {
    try {
      const telling = told.get(rootOf(exec.agent))
      if (telling) await unlessAborted(telling, exec.signal)
      const input = { tool: exec.name, arguments: exec.arguments, nested: Boolean(exec.parent) }
      await bridge.call(`guard/${name}`, { call: describeCall(exec.agent, exec.callId), input }, { signal: exec.signal, timeoutMs })
    } catch (error) {
      if (!(error instanceof Unavailable)) return { kind: 'deny', reason: messageOf(error) }
      if (!harmless.includes(exec.name) || reach.inFolder(exec.agent?.session)) {
        return { kind: 'deny', reason: `the guard ${name} could not check this call: ${error.message}` }
      }
    }
    allowed.add(exec)
    return next()
  }
  bridge.ctx.on('tools/pre-execute', (exec, next) => (covers(exec) ? ask(exec, next) : next()), { prepend: true })

  // Another plugin's listener can allow a call without running ours. It cannot skip this.
  /** @param {Dsh} exec */
  const unasked = (exec) => (covers(exec) && !allowed.has(exec) ? `another plugin kept the guard ${name} from checking this call` : undefined)
  bridge.using('tools', (service) => service.guard(unasked))
}

/**
 * @param {Bridge} bridge
 * @param {Guard} guard
 * @param {Reach} reach
 * @returns {WeakMap<object, Promise<void>>} by session, what Go is being told of its turn
 */
function followTurns(bridge, { name, timeoutMs, watches }, reach) {
  const { ctx } = bridge
  const told = new WeakMap()
  /** Never rejects. @param {Dsh} agent @param {string} phase */
  const tell = (agent, phase) => {
    if (!watches || !agent || rootOf(agent) !== agent.session || !reach.covers(agent)) return undefined
    const { session } = agent
    const request = { call: describeCall(agent), input: { phase, format: session.header.version } }
    const telling = Promise.resolve(told.get(session))
      .then(() => bridge.call(`guard-turn/${name}`, request, { timeoutMs }))
      .then(({ text, source }) => {
        if (text) agent[phase === 'stopping' ? 'steer' : 'inject'](messageFrom(source, text))
      })
      .catch((error) => bridge.warn(`the guard ${name} could not follow a turn: ${messageOf(error)}`))
      .finally(() => told.get(session) === telling && told.delete(session))
    told.set(session, telling)
    return telling
  }

  ctx.on('session/event', (session, { type }) => {
    if (type !== 'turn/start' && type !== 'turn/end') return
    if (type === 'turn/start') reach.known.delete(session)
    void tell(ctx.get('agents')?.get(session.id), type === 'turn/start' ? 'started' : 'ended')
  })
  ctx.on('agent/turn-stopping', ({ agent }) => tell(agent, 'stopping'))
  return told
}
