// The cards beside a transcript.
import { usage } from '../envelope.js'
import { ago, card, copyableID, duration, el, elapsed, facts, meter, number, path, percent, principal, shortID, target } from '../ui.js'
import t from './dispatches.strings.js'
import { hasEnded } from './state.js'

/** @param {import('../ui.js').App} app @param {any} d */
export function aside(app, d) {
  const spent = d.result_envelope?.usage ?? d.spent
  return el('div', { className: 'stack' },
    d.status === 'claimed' && [lease(d), progress(d)],
    card({ title: t('details') }, details(app, d)),
    card({ title: t(hasEnded(d) ? 'usage' : 'usageSoFar') }, spent ? usage(spent) : el('p', { className: 'quiet' }, t('noUsage'))))
}

/** That the node is alive says nothing of how far the work has come. @param {any} d */
const lease = (d) => card({ title: t('lease') }, facts([
  [t('heartbeat'), ago(d.claim_renewed_at ?? d.claimed_at)],
  [t('expires'), ago(d.claim_expires_at)],
]))

/** @param {any} d */
function progress({ latest_progress: note, progress_updated_at: at }) {
  return card({ title: t('progress'), actions: note && el('span', { className: 'quiet small' }, ago(at)) },
    note ? el('div', { className: 'stack tight' },
      el('p', { className: 'prose' }, el('strong', {}, note.phase.replaceAll('_', ' ')), note.message && ` · ${note.message}`),
      note.percent != null && meter({ label: t('progress'), value: note.percent, max: 100, text: percent(note.percent / 100) }))
    : el('p', { className: 'quiet' }, t('noProgress')))
}

/** @param {import('../ui.js').App} app @param {any} d */
function details(app, d) {
  /** @param {string} section @param {unknown} id */
  const link = (section, id) => typeof id === 'string' && id && app.link(path`${section}/${id}`, shortID(id))
  const { environment } = d.result_envelope ?? {}
  const { max_seconds: seconds, max_tokens: tokens, max_tool_calls: calls } = d.limits ?? {}
  return facts([
    [t('id'), copyableID(d.id)],
    [t('agent'), d.node_id ? app.link(path`nodes/${d.node_id}`, target(d.runtime_target_ref)) : d.runtime_target_ref],
    [t('fromPool'), d.node_id && d.pool],
    [t('model'), environment?.model],
    [t('workspace'), d.workspace_alias ?? environment?.workspace_alias],
    [t('revision'), environment?.revision && shortID(environment.revision)],
    [t('session'), d.session_id && el('span', { className: 'mono' }, d.session_id)],
    [t('context'), d.context_id],
    [t('run'), link('runs', d.metadata?.coordination_run_id)],
    [t('task'), link('tasks', d.task_id)],
    [t('parent'), link('dispatches', d.parent_dispatch_id)],
    [t('retryOf'), link('dispatches', d.idempotency_key?.match(/^retry:(dispatch-.+)/)?.[1])],
    [t('sender'), principal(d.owner)],
    [t('sent'), ago(d.created_at)],
    [t('attempt'), d.attempt > 0 && t('attemptOf', { n: d.attempt, all: d.max_attempts })],
    [t(hasEnded(d) ? 'took' : 'runningFor'), d.claimed_at && elapsed(d.claimed_at, d.completed_at)],
    [t('priority'), d.priority && number(d.priority)],
    [t('limits'), [seconds && duration(seconds * 1000), tokens && t('tokens', { n: tokens }), calls && t('calls', { n: calls })].filter(Boolean).join(', ')],
  ])
}
