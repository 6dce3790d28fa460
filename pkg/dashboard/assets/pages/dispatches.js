// The list of dispatches. Its search and filters are the address's query.
import t from '../dispatches/dispatches.strings.js'
import { stateBadge } from '../dispatches/state.js'
import { destinations, loadTargets } from '../dispatches/targets.js'
import { ago, button, card, el, elapsed, empty, filters, icon, keep, pageHeader, pager, path, principal, search, select, shortID, table, tabs, target } from '../ui.js'

const pageSize = 50
const filterNames = ['q', 'status', 'target', 'node', 'owner']

/** @param {import('../ui.js').App} app */
export default function dispatchesPage(app) {
  const controls = app.live(['nodes'], () => loadTargets(app), (targets) => filterRow(app, targets))
  const list = app.live(['dispatches', 'nodes'], () => load(app), (page) =>
    card({ flush: true }, rows(app, page.dispatches, Boolean(page.next_cursor)), pager(app, page.next_cursor)))
  return [
    pageHeader({ title: t('title'), actions: app.link('dispatches/new', [icon('plus'), t('new')], { className: 'button primary' }) }),
    el('div', { className: 'dispatch-filters' }, keep(controls)),
    keep(list),
  ]
}

/**
 * The server searches for only so long at a time, so an empty page may have a next one.
 * @param {import('../ui.js').App} app
 */
async function load(app) {
  const { query } = app
  const wanted = { ...Object.fromEntries(filterNames.map((name) => [name, query[name]])), brief: true, limit: pageSize }
  let page = await app.api.get('runtime-dispatches', { ...wanted, cursor: query.cursor })
  while (page.dispatches.length === 0 && page.next_cursor && JSON.stringify(query) === JSON.stringify(app.query)) {
    page = await app.api.get('runtime-dispatches', { ...wanted, cursor: page.next_cursor })
  }
  return page
}

/** @param {import('../ui.js').App} app @param {any[]} targets */
function filterRow(app, targets) {
  /** A value that only the address knows is offered too. @param {string} name @param {string} label @param {[string, string][]} choices */
  const choice = (name, label, choices) => {
    const value = app.query[name] ?? ''
    const all = new Map([['', label], ...choices])
    return select(name, [...all.set(value, all.get(value) ?? value)], {
      value, ariaLabel: label, onchange: ({ target }) => app.setQuery({ [name]: /** @type {HTMLSelectElement} */ (target).value }),
    })
  }
  return filters(
    search(app, 'q', t('search')),
    tabs(app, 'status', t('status'), ['', 'claimed', 'pending', 'completed', 'failed', 'cancelled'].map((value) => [value, t.of('tab_', value)])),
    choice('target', t('allAgents'), destinations(targets).map(({ ref, label }) => [ref, label])),
    (app.viewer.principal || app.query.owner) && choice('owner', t('everyone'), app.viewer.principal ? [[app.viewer.principal, t('mine')]] : []),
    app.query.node && choice('node', t('allNodes'), []))
}

/** @param {import('../ui.js').App} app @param {any[]} dispatches @param {boolean} searching */
function rows(app, dispatches, searching) {
  const filtered = [...filterNames, 'cursor'].some((name) => app.query[name])
  return table({
    rows: dispatches,
    key: (d) => d.id,
    label: t('title'),
    empty: filtered
      ? empty({ icon: 'search', title: t(searching ? 'searching' : 'noMatch'), action: button(t('clear'), () => app.go('dispatches')) })
      : empty({ icon: 'dispatches', title: t('none'), text: t('noneHint'), command: app.command('agora run "Summarise this repository"', 'dispatch "Summarise this repository"') }),
    columns: [
      { label: t('status'), cell: stateBadge },
      { label: t('prompt'), main: true, cell: (d) => app.link(path`dispatches/${d.id}`, d.prompt, { className: 'truncate' }) },
      { label: t('agent'), cell: (d) => target(d.runtime_target_ref) },
      { label: t('sender'), wide: true, cell: (d) => el('span', { className: 'quiet' }, principal(d.owner)) },
      { label: t('id'), wide: true, cell: (d) => el('span', { className: 'quiet' }, shortID(d.id)) },
      { label: t('took'), numeric: true, wide: true, cell: (d) => elapsed(d.claimed_at, d.completed_at) },
      { label: t('sent'), cell: (d) => el('span', { className: 'quiet' }, ago(d.created_at)) },
    ],
  })
}
