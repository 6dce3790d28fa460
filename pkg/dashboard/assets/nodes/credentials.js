// A node's credentials or the clients' tokens, for admins.
import { ago, button, card, el, empty, pager, path, shortID, status, table } from '../ui.js'
import { commandLine } from '../shellwords.js'
import t from './nodes.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {ReturnType<typeof import('./issue.js').issuer>} Issuer */

/**
 * @typedef {object} Credential
 * @property {string} id
 * @property {string | null} node_id
 * @property {string | null} client
 * @property {string[]} scopes
 * @property {string[]} targets
 * @property {string} status
 * @property {string | null} label
 * @property {string | null} expires_at
 * @property {string | null} last_used_at
 */

/**
 * Returns the live list of a node's credentials, or without a node of the client tokens. Anyone else is told who manages them.
 * @param {App} app @param {Issuer} issuer @param {string} [node]
 */
export function credentials(app, issuer, node) {
  if (!app.viewer.administer) return el('p', { className: 'quiet' }, t('adminOnly'))
  const base = node ? path`runtime-nodes/${node}/credentials` : 'client-tokens'
  const title = t(node ? 'credentials' : 'clientTokens')
  return app.live(['credentials'], () => app.api.get(base, { cursor: app.query.cursor, limit: 50 }), (page) => card({
    title,
    flush: true,
    actions: button(t('issue'), () => (node ? issuer.forNode(node) : issuer.forClient()), { small: true, icon: 'plus' }),
  }, table({
    rows: /** @type {Credential[]} */ (page.credentials),
    key: (each) => each.id,
    label: title,
    empty: empty(node
      ? { title: t('noCredentials'), command: commandLine('agora', 'node-credentials', 'issue', node) }
      : { title: t('noClientTokens'), command: 'agora tokens issue editor' }),
    columns: [
      { label: t('token'), main: true, cell: described },
      { label: t('status'), cell: (each) => status(each.status, { label: t.of('credential_', each.status), tone: each.status === 'active' ? 'good' : 'neutral' }) },
      { label: t('lastUsed'), labelled: true, cell: (each) => ago(each.last_used_at) },
      { label: t('expires'), labelled: true, cell: (each) => (each.status === 'revoked' ? '' : each.expires_at ? ago(each.expires_at) : t('never')) },
      { label: t('actions'), cell: (each) => actions(app, issuer, base, each) },
    ],
  }), pager(app, page.next_cursor)))
}

/** @param {string} state of a credential */
const stillWorks = (state) => state === 'active' || state === 'rotated'

/** @param {Credential} credential */
const described = ({ id, client, label, scopes, targets }) => [
  el('div', {}, [client, label].filter(Boolean).join(' · '), ' ', el('span', { className: 'quiet' }, shortID(id))),
  el('div', { className: 'quiet small' }, client ? targets.join(', ') || t('allAgents') : scopes.join(', ')),
]

/** @param {App} app @param {Issuer} issuer @param {string} base @param {Credential} credential */
function actions(app, issuer, base, { id, node_id: node, client, status: state }) {
  const name = node ?? client ?? ''
  const rotate = () => app.confirm({
    title: t('rotateTitle', { name }), action: t('rotate'), body: t('rotateText'),
    submit: async () => issuer.reveal(await app.api.post(base + path`/${id}/rotate`)),
  })
  const revoke = () => app.confirm({
    title: t('revokeTitle', { name }), action: t('revoke'), body: t('revokeText'), danger: true,
    submit: () => app.api.post(base + path`/${id}/revoke`),
  })
  return stillWorks(state) && el('div', { className: 'row node-actions' },
    state === 'active' && button(t('rotate'), rotate, { small: true }),
    button(t('revoke'), revoke, { small: true, kind: 'danger' }))
}
