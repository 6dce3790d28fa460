import { describeCall, isMarked } from '../host.js'
import { messageOf, Unavailable } from '../peer.js'

/** @import { Bridge } from '../types.js' */

const RENDER_TIMEOUT_MS = 2000

/** @param {Bridge} bridge */
export function install(bridge) {
  const { id, sections } = bridge.declaration
  for (const [index, { name, order, text, marker, rendered }] of sections.entries()) {
    // DSH expands {{name}} in a section, but not in a variable's value.
    const variable = `${id.replaceAll('-', '_')}_section_${index}`
    bridge.using('systemPrompt', (prompt) => {
      prompt.variable(variable, () => text)
      prompt.section({ name: `${id}:${name}`, order, text: `{{${variable}}}` })
    })
    if (!rendered) continue
    bridge.ctx.on('system-prompt/assemble', async (assembly, context, next) => {
      if (marker && !isMarked(context?.agent?.session, marker)) return next()
      try {
        const options = { signal: context?.signal, timeoutMs: RENDER_TIMEOUT_MS }
        assembly.variables[variable] = (await bridge.call(`section/${name}`, { call: describeCall(context?.agent) }, options)) ?? ''
      } catch (error) {
        if (!(error instanceof Unavailable || context?.signal?.aborted)) bridge.warn(`the prompt section ${name} failed: ${messageOf(error)}`)
      }
      return next()
    })
  }
}
