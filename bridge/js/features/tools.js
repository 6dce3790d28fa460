import { describeCall } from '../host.js'

/** @import { Bridge, Dsh } from '../types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  // DSH renders a result from its arguments and value alone, so the text waits here.
  /** @type {WeakMap<object, string>} */
  const texts = new WeakMap()

  for (const { name, description, schema, concurrent } of bridge.declaration.tools) {
    const definition = {
      name,
      description,
      parameters: schema,
      isConcurrencySafe: () => concurrent,
      output: {
        schema: {},
        /** @param {Dsh} args @param {unknown} value */
        render: (args, value) => [{ type: 'text', text: texts.get(args) ?? (typeof value === 'string' ? value : JSON.stringify(value)) }],
      },
      /** @param {Dsh} args @param {Dsh} exec */
      async execute(args, exec) {
        const request = { call: describeCall(exec.agent, exec.callId), input: args ?? {} }
        const { text, value = text ?? '' } = await bridge.call(`tool/${name}`, request, { signal: exec.signal })
        if (text && args && typeof args === 'object') texts.set(args, text)
        return value
      },
    }
    bridge.using('tools', (tools) => tools.register(definition))
  }
}
