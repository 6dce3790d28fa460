// What every card that waits for a person has: its frame, the two buttons, and the record of what came of it.
import { button, dateTime, el, facts, form, icon, keep, principal, textarea } from '../ui.js'
import { readable } from '../text.js'
import t from './approvals.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../ui.js').Child} Child */

/**
 * @param {{key: string, icon: import('../ui/icons.js').Icon, kind: string, title: Child, badge?: Child, details: Child[]}} parts
 * @param {Child[]} children
 */
export const decisionCard = (parts, ...children) => el('article', { className: 'card decision', key: parts.key },
  el('header', {},
    el('span', { className: 'decision-icon', role: 'img', ariaLabel: parts.kind, title: parts.kind }, icon(parts.icon)),
    el('div', {},
      el('h2', {}, parts.title),
      el('div', { className: 'decision-details quiet small' }, parts.details.map((detail) => detail && el('span', {}, detail)))),
    parts.badge),
  el('div', { className: 'card-body' }, children))

/** How long buttons rest after they have appeared or moved, since a tap may have been meant for what was there before. */
const settleMs = 700

/** @param {string} no @param {string} yes */
function restingButtons(no, yes) {
  const buttons = [button(no, null, { name: 'verdict', value: 'no' }), button(yes, null, { name: 'verdict', value: 'yes', kind: 'primary' })]
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer
  /** @param {boolean} disabled */
  const disable = (disabled) => {
    for (const each of buttons) each.disabled = disabled
  }
  function rest() {
    disable(true)
    clearTimeout(timer)
    timer = setTimeout(disable, settleMs, false)
  }
  rest()
  return { element: el('div', { className: 'row decision-buttons' }, buttons), rest }
}

/** @type {WeakMap<App, Map<string, ReturnType<typeof restingButtons>>>} */
const shownButtons = new WeakMap()

/** @param {App} app @param {string} key @param {string} no @param {string} yes */
function steadyButtons(app, key, no, yes) {
  const shown = shownButtons.get(app) ?? new Map()
  const pair = shown.get(key) ?? restingButtons(no, yes)
  shownButtons.set(app, shown.set(key, pair))
  const top = () => Math.round(pair.element.getBoundingClientRect().top)
  const before = top()
  queueMicrotask(() => { // by then, what is being drawn is on the page
    if (top() !== before) pair.rest()
    for (const [other, { element }] of shown) if (!element.isConnected) shown.delete(other)
  })
  return keep(pair.element)
}

/**
 * A yes or a no, with a reason. The key names exactly what is decided, so that nothing typed or tapped for one thing
 * reaches another.
 * @param {App} app
 * @param {{key: string, yes: string, no: string, hint?: string, needsReason?: boolean, decide: (yes: boolean, why: string) => Promise<unknown>}} options
 */
export function decisionForm(app, { key, yes, no, hint, needsReason, decide }) {
  const label = t(needsReason ? 'reason' : 'comment')
  return form({
    key,
    submit: ({ verdict, why = '' }) => verdict && decide(verdict === 'yes', why.trim()),
    actions: [el('span', { className: 'quiet small decision-hint' }, hint), steadyButtons(app, key, no, yes)],
  }, textarea('why', { rows: 1, ariaLabel: label, placeholder: label, required: needsReason }))
}

/** Stands in for the form: says who can decide, and in the panel where. @param {App} app @param {string} who @param {string} place */
export const decidedElsewhere = (app, who, place) => el('div', { className: 'row spread', key: 'elsewhere' },
  el('span', { className: 'quiet' }, who),
  !app.viewer.decide && dashboardLink(app, place, t('inDashboard')))

/** @param {App} app @param {string} place @param {string} label */
export const dashboardLink = (app, place, label) =>
  el('a', { className: 'button small', href: app.dashboardURL(place), target: '_blank', rel: 'noreferrer' }, label, icon('external'))

/** Reports whether the viewer may change what belongs to owner. One with no principal sees only its own. @param {App} app @param {string} owner */
export const controls = ({ viewer }, owner) => viewer.administer || (viewer.principal ?? owner) === owner

/** @param {string | null | undefined} name @param {boolean} [delegated] */
export const decider = (name, delegated) => name && (delegated ? t('delegated', { name }) : principal(name))

/** @param {Child} who @param {string | null} when @param {string | null | undefined} why */
export const outcome = (who, when, why) => el('div', { className: 'decision-outcome', key: 'outcome' },
  facts([[t('decidedBy'), who], [t('when'), when && dateTime(when)], [t('why'), why && el('span', { className: 'prose' }, readable(why))]]))
