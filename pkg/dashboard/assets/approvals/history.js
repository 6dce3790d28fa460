// Who decided what, when and why.
import { ago, card, clip, el, empty, icon, none, pager, path, status, table, tabs } from '../ui.js'
import g from '../governed/governed.strings.js'
import { decisionTopics } from '../needs.js'
import { readable, visible } from '../text.js'
import t from './approvals.strings.js'
import { decider } from './decision.js'
import { mergeStatus, mergeTitle } from './merge.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../ui.js').Child} Child */

/**
 * @typedef {object} Decision
 * @property {string} key
 * @property {import('../ui/icons.js').Icon} icon
 * @property {string} place
 * @property {() => Child} title
 * @property {() => Child} status
 * @property {Child} who
 * @property {string} when
 * @property {string | null | undefined} why
 */

const limit = 25

/** @param {import('./ask.js').Ask} ask @returns {Decision} */
const ofAsk = (ask) => ({
  key: ask.id,
  icon: ask.call ? 'terminal' : 'question',
  place: path`approvals/${ask.id}`,
  title: () => visible(clip(ask.call ? `${ask.call.tool} ${ask.call.input}` : ask.questions?.[0]?.text ?? '', 200)),
  status: () => status(ask.status),
  who: decider(ask.decided_by, ask.delegated && !!ask.call),
  when: ask.decided_at ?? '',
  why: ask.comment || ask.answers?.flatMap(({ selected = [], text }) => [...selected, text]).filter(Boolean).join(', '),
})

/** @param {import('../tasks/model.js').FlowEntry} entry @returns {Decision} */
const ofGate = (entry) => ({
  key: String(entry.id),
  icon: 'tasks',
  place: path`tasks/${entry.task_id}`,
  title: () => readable(`${entry.task_title} · ${entry.stage_id}`),
  status: () => status(entry.event, entry.event.startsWith('voted_') ? { label: t.of('', entry.event) } : {}),
  who: decider(entry.actor),
  when: entry.created_at,
  why: entry.detail,
})

/** @param {import('./merge.js').Merge} merge @returns {Decision} */
const ofMerge = (merge) => ({
  key: merge.id,
  icon: 'merge',
  place: path`merges/${merge.id}`,
  title: () => mergeTitle(merge),
  status: () => mergeStatus(merge),
  who: decider(merge.approved_by),
  when: merge.decided_at ?? '',
  why: merge.decision_reason,
})

/** @param {import('./consent.js').Consent} consent @returns {Decision} */
const ofConsent = (consent) => ({
  key: consent.id,
  icon: 'governed',
  place: path`consents/${consent.id}`,
  title: () => [g.of('kind_', consent.kind), ' · ', visible(clip(consent.paths.join(' '), 200) || consent.root)],
  status: () => status(consent.status),
  who: decider(consent.decided_by),
  when: consent.decided_at ?? '',
  why: consent.comment,
})

/** @type {Record<string, {from: string, query?: import('../context.js').Query, rows: (page: any) => Decision[]}>} */
const sources = {
  calls: { from: 'asks', query: { kind: 'permission', decided: true }, rows: (page) => page.asks.map(ofAsk) },
  questions: { from: 'asks', query: { kind: 'question', decided: true }, rows: (page) => page.asks.map(ofAsk) },
  consents: { from: 'govern/consents', query: { decided: true }, rows: (page) => page.consents.map(ofConsent) },
  gates: { from: 'task-decisions', rows: (page) => page.entries.map(ofGate) },
  merges: { from: 'merge-proposals', query: { decided: true }, rows: (page) => page.proposals.map(ofMerge) },
}

/** The latest of all kinds, or one kind page by page. @param {App} app */
async function load(app) {
  const { history = '', cursor } = app.query
  const one = Object.hasOwn(sources, history) ? sources[history] : undefined
  const pages = await Promise.all((one ? [one] : Object.values(sources)).map(async ({ from, query, rows }) => {
    const page = await app.api.get(from, { ...query, limit, cursor: one && cursor })
    return { rows: rows(page), next: page.next_cursor }
  }))
  const rows = pages.flatMap((page) => page.rows).sort((a, b) => Date.parse(b.when) - Date.parse(a.when))
  return { rows: rows.slice(0, limit), next: one && pages[0]?.next }
}

/** @param {App} app */
export const decisionHistory = (app) => app.live(decisionTopics, () => load(app), ({ rows, next }) => card({
  title: t('history'),
  flush: true,
  actions: tabs(app, 'history', t('history'), [['', t('latest')], ['calls', t('calls')], ['questions', t('questions')], ['consents', g('consents')], ['gates', t('gates')], ['merges', t('merges')]]),
}, table({
  rows,
  key: (row) => row.key,
  label: t('history'),
  empty: empty({ title: t('noHistory') }),
  columns: [
    {
      label: t('what'),
      main: true,
      cell: (row) => [
        app.link(row.place, [icon(row.icon), ' ', row.title()], { className: 'truncate' }),
        row.why && el('span', { className: 'quiet small clamp' }, readable(clip(row.why, 400))),
      ],
    },
    { label: t('outcome'), cell: (row) => row.status() },
    { label: t('decidedBy'), cell: (row) => row.who || none },
    { label: t('when'), cell: (row) => ago(row.when) },
  ],
}), pager(app, next)))
