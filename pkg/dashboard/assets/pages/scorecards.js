import { everyPage } from '../paging.js'
import { folds } from '../runs/folds.js'
import { createCommand } from '../runs/status.js'
import { card, choices, duration, el, empty, facts, filters, meter, money, number, pageHeader, percent, select, target } from '../ui.js'
import t from './scorecards.strings.js'

/** @typedef {import('../runs/types.js').Scorecard} Scorecard */
/** @typedef {import('../runs/types.js').Figure} Figure */

/** @type {Figure[]} */
const shown = ['score', 'observations', 'success_rate', 'verifier_acceptance_rate', 'median_duration_ms', 'total_cost_usd']
/** @type {Figure[]} */
const others = ['failure_rate', 'timeout_rate', 'cancellation_rate', 'retry_rate', 'p95_duration_ms', 'total_tokens']

/** @param {number | null} n */
const points = (n) => number(n, { maximumFractionDigits: 1 })

/** @param {Scorecard} card @param {Figure} name */
function figure(card, name) {
  const spell = name.endsWith('_rate') ? percent : name.endsWith('_ms') ? duration : name.endsWith('_usd') ? money : points
  return spell(card[name])
}

/** What is unknown comes last in either direction. @param {Scorecard[]} cards @param {Figure} by @param {boolean} ascending */
const sorted = (cards, by, ascending) => cards.toSorted(({ [by]: a }, { [by]: b }) =>
  (a === null || b === null ? Number(a === null) - Number(b === null) : ascending ? a - b : b - a))

/** @param {Scorecard} card */
const breakdown = (card) => el('div', { className: 'grid score-breakdown' },
  el('div', { className: 'stack tight' },
    el('h2', {}, t('madeOf')),
    el('div', { className: 'score-parts' }, card.score_parts.map(({ field, points: value, max_points: max }) => [
      el('span', { className: 'quiet' }, t(field)),
      el('span', {}, card[field] === null ? t('unknown') : figure(card, field)),
      meter({ label: t(field), value, max, tone: card[field] === null ? 'neutral' : 'info' }),
      el('span', { className: 'quiet' }, `${points(value)} / ${max}`),
    ])),
    card.score_parts.some(({ field }) => card[field] === null) && el('p', { className: 'quiet small' }, t('halfPoints'))),
  el('div', { className: 'stack tight' }, el('h2', {}, t('others')), facts(others.map((name) => [t(name), figure(card, name)]))))

/** @param {import('../ui.js').App} app */
export default function scorecardsPage(app) {
  const fold = folds(() => list.redraw())
  const none = () => empty({ icon: 'scorecards', title: t('none'), text: t('noneText'), command: createCommand(app) })
  const list = app.live(['runs'], () => everyPage(app, 'agent-scorecards', 'scorecards'), (/** @type {Scorecard[]} */ cards) => {
    if (cards.length === 0) return card({}, none())
    const { task_type: taskType = '', sort, order } = app.query
    const by = shown.find((name) => name === sort) ?? 'score'
    const ascending = order === 'asc'
    const types = [...new Set([...cards.map((card) => card.task_type), taskType])].filter(Boolean).sort()

    /** @param {Figure} name */
    const sorter = (name) => el('button', {
      type: 'button', ariaPressed: String(name === by), onclick: () => app.setQuery({ sort: name, order: name === by && !ascending && 'asc' }),
    }, t(name), name === by && (ascending ? ' ↑' : ' ↓'))

    /** @param {Scorecard} card */
    const row = (card) => fold(`${card.runtime_target_ref} ${card.task_type}`, [
      el('span', { className: 'score-agent' }, target(card.runtime_target_ref), el('span', { className: 'quiet small' }, card.task_type)),
      shown.map((name) => el('span', { className: 'score-figure' },
        el('span', { className: 'score-label quiet' }, `${t(name)} `),
        name === 'score' ? meter({ label: t(name), value: card.score, max: 100, text: points(card.score) }) : figure(card, name))),
    ], () => breakdown(card), 'score-row')

    const rows = sorted(cards.filter((card) => !taskType || card.task_type === taskType), by, ascending)
    return [
      filters(select('task_type', [['', t('allTypes')], ...choices(types)], {
        value: taskType, ariaLabel: t('taskType'), onchange: ({ target }) => app.setQuery({ task_type: /** @type {HTMLSelectElement} */ (target).value }),
      })),
      card({ flush: true }, rows.length === 0 ? none() : el('div', { className: 'scores' },
        el('div', { className: 'score-head', role: 'group', ariaLabel: t('sortBy') },
          el('span', {}, t('agent')), el('span', { className: 'score-sort' }, t('sortBy')), shown.map(sorter)),
        rows.map(row))),
      el('p', { className: 'quiet small' }, t('dash')),
    ]
  })
  return [pageHeader({ title: t('title'), subtitle: t('about') }), list]
}
