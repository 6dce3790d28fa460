// The machines that run agents, and for admins the clients' tokens.
import { everyPage } from '../paging.js'
import { ago, button, card, el, empty, pageHeader, path, status, table } from '../ui.js'
import { credentials } from '../nodes/credentials.js'
import { issuer } from '../nodes/issue.js'
import { capacity } from '../nodes/model.js'
import t from '../nodes/nodes.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../nodes/model.js').Node} Node */

/** @param {App} app @returns {Promise<Node[]>} */
const load = (app) => everyPage(app, 'runtime-nodes', 'nodes')

/** @param {App} app */
export default function nodesPage(app) {
  const tokens = issuer(app)
  return [
    pageHeader({ title: t('title'), actions: app.viewer.administer && button(t('add'), tokens.forNewNode, { kind: 'primary', icon: 'plus' }) }),
    tokens.draw(),
    app.live(['nodes', 'dispatches'], () => load(app), (nodes) => card({ flush: true }, table({
      rows: nodes,
      key: (node) => node.node_id,
      label: t('title'),
      empty: empty({ icon: 'nodes', title: t('none'), text: t('noneText'), command: 'agora node-credentials issue laptop' }),
      columns: [
        {
          label: t('node'),
          main: true,
          cell: (node) => [
            app.link(path`nodes/${node.node_id}`, node.node_id),
            el('span', { className: 'quiet small truncate' }, node.agents.map((agent) => agent.agent_ref).join(', ')),
          ],
        },
        { label: t('presence'), cell: (node) => status(node.presence) },
        { label: t('capacity'), cell: (node) => el('span', { className: 'node-capacity' }, capacity(node)) },
        { label: t('bots'), numeric: true, wide: true, cell: (node) => node.bots.length },
        { label: t('lastSeen'), labelled: true, cell: (node) => ago(node.last_seen_at) },
      ],
    }))),
    credentials(app, tokens),
  ]
}
