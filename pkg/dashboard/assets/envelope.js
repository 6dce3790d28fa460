// An agent's result: its answer, its claims with their evidence, and what it cost.
import t from './envelope.strings.js'
import { markdown, outsideLink } from './markdown.js'
import { badge, disclosure, duration, el, facts, money, number, percent } from './ui.js'

/** A longer list of claims or evidence goes on behind a disclosure. */
const shownAtOnce = 50

/** @param {any} result an agora.Envelope */
export const envelope = (result) => el('div', { className: 'stack' },
  result.answer && markdown(result.answer),
  hasClaims(result) && claims(result),
  result.usage && disclosure(t('usage'), usage(result.usage)))

/** @param {any} result */
export const hasClaims = (result) => Boolean(result?.claims?.length || result?.evidence?.length)

/**
 * Each claim with what it cites, and then the evidence that none cites.
 * @param {any} result an agora.Envelope
 */
export function claims(result) {
  /** @type {any[][]} */
  const [stated = [], observed = []] = [result.claims ?? [], result.evidence ?? []]
  const byID = new Map(observed.map((item) => [item.id, item]))
  const cited = new Set(stated.flatMap((claim) => claim.evidence_ids ?? []))
  const uncited = observed.filter((item) => !cited.has(item.id))
  return el('div', { className: 'stack tight' },
    list('claims', stated, (claim) => el('li', {},
      el('div', { className: 'claim-head' },
        el('span', { className: 'prose' }, claim.statement),
        claim.confidence != null && badge(t('confidence', { share: percent(claim.confidence) }))),
      claim.evidence_ids?.length
        ? list('evidence', claim.evidence_ids.map((/** @type {string} */ id) => byID.get(id)), evidence)
        : el('p', { className: 'small tinted tone-warn' }, t('unsupported')))),
    uncited.length > 0 && [el('p', { className: 'quiet small' }, t('uncited')), list('evidence', uncited, evidence)])
}

/**
 * @param {string} className @param {any[]} items @param {(item: any) => HTMLElement} draw
 * @returns {import('./ui.js').Child}
 */
function list(className, items, draw) {
  if (items.length === 0) return
  const rest = items.slice(shownAtOnce)
  const more = rest.length > 0 && el('details', {
    version: rest.length,
    ontoggle({ currentTarget }) {
      if (currentTarget instanceof Element && currentTarget.childElementCount === 1) currentTarget.append(el('div', {}, list(className, rest, draw)))
    },
  }, el('summary', { className: 'quiet small' }, t('more', { n: rest.length })))
  return [el('ul', { className }, items.slice(0, shownAtOnce).map(draw)), more]
}

/** @param {any} item an agora.Evidence */
export function evidence({ id, kind, label, uri = '', line_start: from, line_end: to, revision, content_hash: hash }) {
  const lines = from ? `:${from}${to > from ? `–${to}` : ''}` : ''
  return el('li', {},
    el('span', { className: 'evidence-kind' }, t.of('kind_', kind)),
    el('span', {},
      label || (!uri && id), ' ',
      el('span', { className: 'mono quiet', title: hash }, outsideLink(uri, uri) ?? uri, lines, revision && ` @${revision}`)))
}

/**
 * Every figure of an agora.Usage, which may be missing. One that the agent did not report says so.
 * @param {any} spent
 */
export function usage(spent) {
  /** @param {string} name @param {(n: number) => string} format */
  const figure = (name, format) => (spent?.[name] == null ? el('span', { className: 'quiet' }, t('unknown')) : format(spent[name]))
  return facts([
    [t('input'), figure('input_tokens', number)],
    [t('output'), figure('output_tokens', number)],
    [t('total'), figure('total_tokens', number)],
    [t('calls'), figure('tool_calls', number)],
    [t('time'), figure('duration_ms', duration)],
    [t('cost'), figure('cost_usd', money)],
  ])
}
