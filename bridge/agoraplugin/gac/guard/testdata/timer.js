// Times calls of a tool that does nothing, through all of DSH's tool pipeline.

/** @import { Bridge } from '../../../../js/types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  const output = { schema: {}, render: () => [] }
  for (const name of ['idle_read', 'idle_write', 'idle_shell']) {
    bridge.using('tools', (tools) => tools.register({ name, description: 'Does nothing.', parameters: { type: 'object' }, output, execute: async () => '' }))
  }
  bridge.handle('timer/run', async ({ sessions, tool, args, calls }, { signal }) => {
    const tools = bridge.ctx.get('tools')
    /** @type {number[][]} */
    const times = sessions.map(() => [])
    for (let call = 0; call < calls; call++) {
      for (const [i, id] of sessions.entries()) {
        const exec = { callId: `timed-${call}`, name: tool, arguments: args, agent: bridge.ctx.get('agents').get(id), signal: new AbortController().signal }
        const began = performance.now()
        const result = await tools.execute(exec)
        times[i]?.push(performance.now() - began)
        if (result.isError || signal.aborted) throw new Error(result.error?.message ?? 'cancelled')
      }
    }
    return times
  })
}
