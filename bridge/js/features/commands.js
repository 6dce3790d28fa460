import { describeCall } from '../host.js'
import { messageOf } from '../peer.js'

/** @import { Bridge, Dsh } from '../types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  for (const { name, nameKey, description, hint } of bridge.declaration.commands) {
    /** @param {Dsh} invocation */
    const handler = async ({ commandId, agent, rawInput, signal }) => {
      try {
        const text = await bridge.call(`command/${name}`, { call: describeCall(agent, commandId), input: rawInput }, { signal })
        return { kind: 'success', text }
      } catch (error) {
        return { kind: 'error', text: messageOf(error).trim() || 'the command failed' }
      }
    }
    const definition = { name, description, handler, ...(hint && { input: { hint } }) }
    const renamed = nameKey && bridge.config?.[nameKey]
    bridge.using('commands', (commands) => {
      try {
        if (renamed) return commands.register({ ...definition, name: renamed })
      } catch (error) {
        bridge.warn(`${nameKey} is ignored, and the command is /${name}: ${messageOf(error)}`)
      }
      commands.register(definition)
    })
  }
}
