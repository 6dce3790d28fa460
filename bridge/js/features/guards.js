import { describeCall } from '../host.js'
import { messageOf, Unavailable } from '../peer.js'

/** @import { Bridge, Dsh } from '../types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  for (const { name, tools, timeoutMs } of bridge.declaration.guards) {
    /** @param {Dsh} exec */
    const covers = (exec) => tools.length === 0 || tools.includes(exec.name)
    const allowed = new WeakSet()

    /** @param {Dsh} exec @param {() => unknown} next */
    const ask = async (exec, next) => {
      try {
        const request = { call: describeCall(exec.agent, exec.callId), input: { tool: exec.name, arguments: exec.arguments } }
        await bridge.call(`guard/${name}`, request, { signal: exec.signal, timeoutMs })
      } catch (error) {
        const reason = error instanceof Unavailable ? `the guard ${name} could not check this call: ${error.message}` : messageOf(error)
        return { kind: 'deny', reason }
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
}
