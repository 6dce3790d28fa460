// One node. Its credentials are shown even if it has not joined, or was removed, since they work all the same.
import { ago, badge, button, card, checkbox, el, facts, pageHeader, path, Refusal, status, withQuery } from '../ui.js'
import { credentials } from '../nodes/credentials.js'
import { issuer } from '../nodes/issue.js'
import { capacity } from '../nodes/model.js'
import t from '../nodes/nodes.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../nodes/model.js').Node} Node */

/** @param {App} app @returns {Promise<Node | undefined>} */
const load = (app) => app.api.get(path`runtime-nodes/${app.id}`).catch((error) => {
  if (!(error instanceof Refusal && error.status === 404)) throw error
})

/** @param {App} app */
export default function nodePage(app) {
  const tokens = issuer(app)
  const remove = () => app.confirm({
    title: t('removeTitle', { name: app.id }), action: t('remove'), danger: true,
    body: [el('p', {}, t('removeText')), checkbox('revoke', t('revokeToo'), { checked: true })],
    submit: ({ revoke }) => app.api.delete(withQuery(path`runtime-nodes/${app.id}`, { keep_tokens: revoke ? '' : 'true' })),
  })
  return [
    app.live(['nodes', 'dispatches'], () => load(app), (node) => [
      pageHeader({
        title: app.id,
        back: app.link('nodes', t('title')),
        badge: node && status(node.presence),
        subtitle: !node && t('notJoined'),
        actions: node && [
          app.link(withQuery('dispatches', { node: app.id }), t('dispatches'), { className: 'button' }),
          app.viewer.administer && button(t('remove'), remove, { kind: 'danger' }),
        ],
      }),
      node && el('div', { className: 'split' }, el('div', { className: 'stack' }, agents(node), node.bots.length > 0 && bots(node)), details(node)),
    ]),
    tokens.draw(),
    credentials(app, tokens, app.id),
  ]
}

/** @param {Node} node */
const agents = (node) => card({ title: t('agents') }, node.agents.map((agent) => el('div', { key: agent.agent_ref },
  el('div', { className: 'row' },
    el('h3', {}, agent.display_name ?? agent.agent_ref),
    agent.diagnostic && badge(t('diagnostic'), 'warn'),
    [...new Set([...agent.roles, ...agent.capabilities, ...agent.features ?? []])].map((word) => badge(word))),
  el('div', { className: 'quiet small' }, el('span', { className: 'mono' }, `dsh:${node.node_id}:${agent.agent_ref}`), agent.model && ` · ${agent.model}`))))

/** @param {Node} node */
const bots = (node) => card({ title: t('bots') }, node.bots.map((bot) => el('div', { className: 'row spread' },
  el('div', {},
    el('h3', {}, bot.display_name ?? bot.bot_ref),
    el('div', { className: 'quiet small' }, [bot.provider, bot.agent_ref].filter(Boolean).join(' · '))),
  status(bot.connected ? 'online' : 'offline', { label: t(bot.connected ? 'connected' : 'disconnected') }))))

/** @param {Node} node */
const details = (node) => card({ title: t('details') }, facts([
  [t('capacity'), capacity(node)],
  [t('workspaces'), node.workspaces && el('span', { className: 'row' },
    node.workspaces.map((name) => badge(node.exclusive_workspaces?.includes(name) ? t('exclusive', { name }) : name)))],
  [t('lastSeen'), ago(node.last_seen_at)],
  [t('registered'), ago(node.registered_at)],
  [t('version'), node.plugin_version],
]))
