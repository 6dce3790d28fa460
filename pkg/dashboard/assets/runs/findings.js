// What the members' answers come to: the answer, the conflicts and the agreements.
import { claims, evidence, hasClaims } from '../envelope.js'
import { markdown } from '../markdown.js'
import { badge, card, el, icon, messageOf, notice, target } from '../ui.js'
import t from './runs.strings.js'
import { verdict } from './status.js'

/** @typedef {import('./types.js').Run} Run */
/** @typedef {import('./types.js').Synthesis} Synthesis */
/** @typedef {import('./folds.js').Fold} Fold */

/**
 * Draws the first few items, and folds the rest away.
 * @template Item
 * @param {Fold} fold @param {string} key @param {Item[]} items @param {number} few @param {(item: Item) => Node} draw
 */
const firstFew = (fold, key, items, few, draw) => (items.length <= few + 1 ? items.map(draw)
  : [...items.slice(0, few).map(draw), fold(key, t('more', { n: items.length - few }), () => items.slice(few).map(draw), 'run-more')])

/** @param {Run} run @param {Synthesis} synthesis @param {Fold} fold */
export function answer(run, synthesis, fold) {
  const answered = run.members.filter((member) => member.result_envelope)
  const judged = synthesis.result_envelope
  /** @param {import('./types.js').Member} member */
  const apart = (member) => el('div', { className: 'stack tight run-apart', key: member.id, version: member.id },
    el('h3', {}, target(member.runtime_target_ref)), markdown(member.result_envelope.answer))
  return answered.length > 0 && card({ title: t(run.completed_at ? 'answer' : 'answers'), key: 'answer', actions: verdict(synthesis) },
    judged ? el('div', { key: 'judged', version: run.id }, markdown(synthesis.answer)) : firstFew(fold, 'answers', answered, 2, apart),
    hasClaims(judged) && el('div', { className: 'run-aside', key: 'claims', version: run.id }, claims(judged)),
    el('p', { className: 'quiet small', key: 'why' }, synthesis.verified ? t('verifiedText') : `${t('unverified')} · ${messageOf(synthesis.unverified_reason)}`),
    run.members.some((member) => member.self_review) && notice('warn', icon('alert'), t('selfReviewText')))
}

/** @param {Run} run @param {Synthesis} synthesis @param {Fold} fold */
export function conflicts(run, { conflicts, omitted_conflicts: omitted }, fold) {
  const members = new Map(run.members.map((member) => [member.id, member]))

  /** @param {import('./types.js').Position} position @param {string} kind */
  function holder({ member_id: id, evidence_ids: ids }, kind) {
    const member = members.get(id)
    const cited = (member?.result_envelope?.evidence ?? []).filter((/** @type {{id: string}} */ piece) => ids.includes(`${id}:${piece.id}`))
    return el('div', { className: 'run-holder small' },
      target(member?.runtime_target_ref ?? id),
      cited.length > 0 ? el('ul', { className: 'evidence' }, cited.map(evidence)) : kind === 'claim_conflict' && el('span', { className: 'quiet' }, t('noEvidence')))
  }

  /** @param {import('./types.js').Conflict} conflict */
  const draw = (conflict) => el('div', { className: 'run-conflict stack tight', key: conflict.id },
    el('div', { className: 'row spread' },
      el('h3', { title: conflict.detail }, t.of('kind_', conflict.kind)),
      conflict.resolved ? badge(t('settled'), 'good') : badge(t('open'), 'warn')),
    !conflict.resolved && el('p', { className: 'quiet small' }, conflict.detail),
    el('div', { className: 'run-sides' }, firstFew(fold, `${conflict.id} sides`, [...Map.groupBy(conflict.positions, (position) => position.statement)], 6,
      ([statement, positions]) => el('div', { className: 'run-side stack tight' },
        el('p', { className: 'run-statement' }, statement),
        firstFew(fold, `${conflict.id} ${statement}`, positions, 2, (position) => holder(position, conflict.kind))))),
    conflict.resolution && notice('good', icon('check'), el('span', { className: 'quiet' }, `${t('settledAs')} `), conflict.resolution))

  const open = conflicts.filter((conflict) => !conflict.resolved).length
  return conflicts.length > 0 && card({ title: t('conflicts'), actions: open > 0 && badge(t('openCount', { n: open }), 'warn') },
    firstFew(fold, 'conflicts', conflicts, 5, draw),
    omitted ? el('p', { className: 'quiet' }, t('omitted', { n: omitted })) : null)
}

/** @param {Synthesis} synthesis @param {Fold} fold */
export const agreements = ({ agreements }, fold) => agreements.length > 0 && card({ title: t('agreements') },
  el('div', { className: 'stack tight' },
    firstFew(fold, 'agreements', agreements, 8, (text) => el('p', { className: 'run-agreement' }, icon('check'), text))))
