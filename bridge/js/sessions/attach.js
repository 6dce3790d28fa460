// Creates or resumes the session of a hold.

import { messageOf } from '../peer.js'
import { withdrawQueued } from './hold.js'

/** @import { Dsh } from '../types.js' */
/** @import { Hold } from './hold.js' */

/** Gives a hold its agent, and returns the answer to Go's session/open. @param {Hold} hold */
export async function attach(hold) {
  const { ctx, id, request } = hold
  const { resume, title } = request
  hold.route = routeOf(hold)
  // An unknown preset throws here, since it is no fault of the session.
  const preset = resume && !request.preset ? undefined : (await ctx.get('agentPresets')?.resolve(request.preset || undefined))?.id
  // Owned by the root, or reloading the plugin would end a session that a user has open.
  const agents = /** @type {Dsh} */ (ctx).root.get('agents')
  try {
    if (!agents.get(id)) ({ agent: hold.agent, dispose: hold.dispose } = await load(hold, agents, preset))
  } catch (error) {
    if (!resume) throw error
    if (!agents.get(id)) return { unresumable: messageOf(error) } // else the web app loaded it first
  }
  hold.agent ??= agents.get(id)
  const { session } = hold.agent
  if (session.header.origin === 'subagent') return { unresumable: 'it belongs to a subagent' }
  if (!resume) limit(hold)
  if (!resume && title) await hold.attempt('name', () => ctx.get('sessionTitle')?.rename(session, title))
  return { id, cwd: session.header.cwd, format: session.header.version, provider: hold.route.provider, model: hold.route.model }
}

/** @param {Hold} hold @returns {Hold['route']} */
function routeOf({ ctx, request: { provider, model, reasoningEffort, maxTokens } }) {
  const usual = ctx.get('agentDefaultModel')?.currentSelection() ?? {}
  const route = { ...(provider || model ? {} : usual), provider: provider || usual.provider, model: model || usual.model }
  return Object.assign(route, reasoningEffort && { reasoningEffort }, maxTokens && { maxTokens })
}

/** @param {Hold} hold @param {Dsh} agents @param {string | undefined} preset */
async function load({ ctx, id, route, request: { resume, cwd } }, agents, preset) {
  const options = {
    agentOptions: { provider: route.provider, model: route.model },
    /** @param {Dsh} agentCtx @param {Dsh} [agent] */
    setup: async (agentCtx, agent = 'agent' in agentCtx ? agentCtx.agent : undefined) => {
      await ctx.get('agentPresets')?.mount(agentCtx, preset ?? (agent && presetOf(agent.session)))
    },
  }
  if (!resume) return agents.create({ ...options, sessionId: id, meta: { cwd, ...(preset && { agentPreset: preset }) } })
  const handle = await agents.resume({ ...options, resumeSessionId: resume })
  withdrawQueued(handle.agent) // left by a DSH that was killed
  return handle
}

/** A user may have picked another preset than the header names. @param {Dsh} session */
function presetOf(session) {
  /** @type {Dsh[]} */
  const events = session.snapshotEvents?.() ?? session.events ?? []
  return events.findLast((event) => event.type === 'agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset
}

/** @param {Hold} hold */
function limit({ ctx, agent, request: { tools, permissions } }) {
  // The tools come first: DSH may tell the agent of its permissions, and a listener may then hide some.
  if (tools) keepOnly(agent, tools)
  if (permissions) ctx.get('permissionPresets').set(agent.session, permissions)
}

/** @param {Dsh} agent @param {string[]} tools */
function keepOnly(agent, tools) {
  const service = agent.ctx.get('tools')
  const known = service.schemas(agent).map((/** @type {Dsh} */ schema) => schema.name)
  /** @param {string} name */
  const wanted = (name) => tools.some((entry) => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : name === entry))
  service.restrict({ allow: known.filter(wanted) })
}
