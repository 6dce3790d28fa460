// The agent, which answers in capitals. plugin.js offers it to DSH, and command.js to `agora node`.

export const runtime = {
  protocol: 'dsh-agora.runtime/v1',
  describeAgents: () => [{ agent_ref: 'shout', display_name: 'Shout' }],
  /** @param {string} target */
  supportsTarget: (target) => target.endsWith(':shout'),
  /** @param {{prompt: string}} dispatch */
  execute: ({ prompt }) => ({ answer: prompt.toUpperCase() }),
}
