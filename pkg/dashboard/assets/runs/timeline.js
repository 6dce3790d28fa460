import { envelope } from '../envelope.js'
import { badge, card, el, elapsed, notice, path, status, target, toneOf } from '../ui.js'
import t from './runs.strings.js'

/** @typedef {import('./types.js').Member} Member */

/**
 * A run's members by round, each with a bar for its time in the queue and at work.
 * @param {import('../ui.js').App} app @param {import('./types.js').Run} run
 * @param {{dispatch_id: string, kind: string}[]} asks those that are open
 * @param {import('./folds.js').Fold} fold
 */
export function timeline(app, run, asks, fold) {
  const start = Date.parse(run.created_at)
  const span = Math.max((run.completed_at ? Date.parse(run.completed_at) : Date.now()) - start, 1)
  /** @param {string | null} time */
  const share = (time) => (time ? Math.min(Math.max((Date.parse(time) - start) / span, 0), 1) : 1)

  /** @param {Member} member */
  function summary(member) {
    const name = member.status === 'dispatched' ? 'queued' : member.status
    const ask = asks.find((ask) => ask.dispatch_id === member.dispatch_id)
    const began = share(member.started_at ?? member.completed_at)
    return [
      el('span', { className: 'run-who' },
        target(member.runtime_target_ref),
        el('span', { className: 'quiet small' }, t.of('role_', member.role)),
        member.self_review && badge(t('selfReview'), 'warn'),
        member.attempt > 1 && badge(t('attempt', { n: member.attempt }))),
      el('span', { className: `run-track tone-${ask ? 'warn' : toneOf(name)}`, ariaHidden: 'true' },
        el('span', { className: 'run-queued', css: { '--from': share(member.created_at), '--to': began } }),
        member.started_at && el('span', { className: 'run-worked', css: { '--from': began, '--to': share(member.completed_at) } })),
      el('span', { className: 'run-took quiet small' }, elapsed(member.started_at, member.completed_at)),
      ask ? status('waiting', { label: t.of('needs_', ask.kind) }) : status(name),
    ]
  }

  /** @param {Member} member */
  const detail = (member) => [
    member.error && notice(member.status === 'failed' ? 'bad' : 'neutral', el('span', { className: 'prose' }, member.error)),
    member.result_envelope && el('div', { key: 'result', version: member.completed_at }, envelope(member.result_envelope)),
    el('div', { className: 'run-aside small', key: 'why' },
      el('p', {}, t('chosen', { n: member.selection_score })),
      el('ul', { className: 'run-reasons quiet' }, member.selection_reason.map((reason) => el('li', {}, reason)))),
    el('p', { key: 'link' }, app.link(path`dispatches/${member.dispatch_id}`, t('transcript'))),
  ]

  const done = run.members.filter((member) => member.status === 'completed').length
  return card({ title: t('members'), flush: true, actions: el('span', { className: 'quiet small' }, t('finished', { done, n: run.members.length })) },
    el('div', { className: 'run-timeline' }, [...Map.groupBy(run.members, (member) => member.round)].map(([round, members]) => [
      el('h3', { className: 'quiet', key: round }, t.of('round', String(round))),
      members.map((member) => fold(member.id, summary(member), () => detail(member), 'run-member')),
    ])))
}
