// The messages that nodes send about results.
import { ago, button, card, choices, clip, el, empty, filters, pageHeader, pager, path, shortID, status, table, tabs } from '../ui.js'
import { dashboardLink } from '../approvals/decision.js'
import t from './outbox.strings.js'

/** @typedef {import('../ui.js').App} App */

/**
 * @typedef {object} Delivery
 * @property {string} id
 * @property {string} dispatch_id
 * @property {string} node_id
 * @property {{text?: unknown} | null} payload
 * @property {string} status
 * @property {number} attempt
 * @property {string | null} error
 * @property {string | null} next_attempt_at
 * @property {string} updated_at
 */

const statuses = ['failed', 'pending', 'claimed', 'delivered']

/** @param {App} app */
export default function outboxPage(app) {
  const header = pageHeader({ title: t('title'), subtitle: t('about') })
  if (!app.viewer.administer) {
    return [header, card({}, empty({ icon: 'outbox', title: t('adminOnly'), action: !app.viewer.decide && dashboardLink(app, 'outbox', t('inDashboard')) }))]
  }
  const load = () => app.api.get('runtime-deliveries', { status: app.query.status, cursor: app.query.cursor, limit: 50 })
  return [header, app.live(['deliveries'], load, (page) => [
    filters(tabs(app, 'status', t('status'), [['', t('all')], ...choices(statuses, (name) => t.of('status_', name))])),
    card({ flush: true }, deliveries(app, page.deliveries), pager(app, page.next_cursor)),
  ])]
}

/** @param {App} app @param {Delivery[]} rows */
const deliveries = (app, rows) => table({
  rows,
  key: (each) => each.id,
  label: t('title'),
  empty: app.query.status
    ? empty({ icon: 'search', title: t('noMatch') })
    : empty({ icon: 'outbox', title: t('none'), text: t('noneText'), command: '/agora dispatch "Run the tests"' }),
  columns: [
    { label: t('message'), main: true, cell: (each) => message(app, each) },
    { label: t('status'), cell: (each) => status(each.status, { label: t.of('status_', each.status) }) },
    { label: t('node'), cell: (each) => app.link(path`nodes/${each.node_id}`, each.node_id) },
    { label: t('tries'), numeric: true, cell: (each) => each.attempt },
    { label: t('updated'), cell: (each) => ago(each.updated_at) },
    {
      label: t('actions'),
      cell: (each) => each.status === 'failed' && button(t('retry'), async () => {
        await app.api.post(path`runtime-deliveries/${each.id}/retry`)
        app.toast(t('retried'))
      }, { small: true }),
    },
  ],
})

/** @param {App} app @param {Delivery} delivery */
function message(app, { dispatch_id: dispatch, payload, error, status: state, attempt, next_attempt_at: next }) {
  const text = typeof payload?.text === 'string' && clip(payload.text.trim(), 200)
  return [
    app.link(path`dispatches/${dispatch}`, text || shortID(dispatch), { className: 'truncate' }),
    error && state !== 'delivered' && el('p', { className: 'small prose tinted tone-bad' }, error),
    state === 'pending' && attempt > 0 && next && el('p', { className: 'small quiet' }, t('nextTry'), ' ', ago(next)),
  ]
}
