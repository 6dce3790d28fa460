// The agents and pools that work can be sent to.
import { everyPage } from '../paging.js'
import t from './dispatches.strings.js'

/**
 * Returns every agora.Target.
 * @param {import('../ui.js').App} app
 * @returns {Promise<any[]>}
 */
export const loadTargets = (app) => everyPage(app, 'runtime-targets', 'runtime_targets')

/**
 * Each agent, and then each pool that is more than another name for one of them.
 * @param {any[]} targets
 * @returns {{ref: string, label: string, agents: any[]}[]}
 */
export function destinations(targets) {
  const memberships = targets.filter((agent) => !agent.diagnostic)
    .flatMap((agent) => [...new Set([agent.agent_ref, ...agent.capabilities])].map((name) => ({ name, agent })))
  const pools = [...Map.groupBy(memberships, ({ name }) => name)]
    .map(([name, members]) => ({ name, ref: `any:${name}`, agents: members.map(({ agent }) => agent) }))
    .filter(({ name, ref, agents }) => agents.length > 1 || agents[0].agent_ref !== name || agents[0].default_pool === ref)
  return [
    ...targets.map((agent) => ({
      ref: agent.runtime_target_ref,
      label: `${agent.agent_ref} @${agent.node_id}${agent.presence === 'online' ? '' : t('offline')}`,
      agents: [agent],
    })),
    ...pools.map(({ name, ref, agents }) => ({ ref, agents, label: t('pool', { name, n: agents.length }) })),
  ]
}
