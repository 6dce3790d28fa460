// A merge proposal: what would be merged, what vouches for it, and the decision.
import { ago, button, command, el, facts, field, firstLine, input, notice, path, principal, shortID, status } from '../ui.js'
import { commandLine } from '../shellwords.js'
import { readable, visible } from '../text.js'
import t from './approvals.strings.js'
import { artifact } from './artifact.js'
import { decidedElsewhere, decider, decisionCard, decisionForm, outcome } from './decision.js'

/** @typedef {import('../ui.js').App} App */

/**
 * @typedef {object} Merge
 * @property {string} id
 * @property {string} owner
 * @property {string} task_id
 * @property {string} base_revision
 * @property {string} head_revision
 * @property {string} worktree_path
 * @property {string} [head_branch] Only that of a governed task has one
 * @property {string | null} repository_path
 * @property {string | null} base_branch
 * @property {string} diff_summary
 * @property {{id: string, sha256: string}[]} validation_artifacts
 * @property {string} status
 * @property {string | null} approved_by
 * @property {string | null} decision_reason
 * @property {string | null} merge_commit
 * @property {string | null} error
 * @property {string} created_at
 * @property {string | null} decided_at
 */

/** The start of its summary, and the rest. @param {Merge} merge */
function summaryOf(merge) {
  const whole = merge.diff_summary.trim()
  const title = firstLine(whole, 120)
  return { title, rest: whole.startsWith(title) ? whole.slice(title.length).trim() : whole }
}

/** @param {Merge} merge */
export const mergeTitle = (merge) => readable(summaryOf(merge).title)

/** @param {Merge} merge */
export const mergeStatus = (merge) =>
  merge.status === 'merging' ? status('running', { label: t('merging') })
  : merge.status === 'conflicted' ? status('failed', { label: t('conflicted') })
  : status(merge.status)

/** Why the last execution did not merge, and the command for the next. @param {Merge} merge */
export const nextStep = (merge) => [
  merge.error && notice('bad', el('span', { className: 'prose' }, readable(merge.error))),
  merge.status === 'approved' && el('div', { className: 'stack tight', key: 'execute' },
    el('p', { className: 'quiet' }, t('execute')), command(commandLine('agora', 'merge', 'execute', merge.id))),
]

/** @param {App} app @param {Merge} merge */
export function mergeCard(app, merge) {
  const { rest } = summaryOf(merge)
  /** @param {string | null} text */
  const exact = (text) => text && el('span', { className: 'mono' }, visible(text))
  return decisionCard({
    key: merge.id,
    icon: 'merge',
    kind: t('merge'),
    title: app.link(path`merges/${merge.id}`, mergeTitle(merge)),
    badge: mergeStatus(merge),
    details: [t('proposedBy', { owner: principal(merge.owner) }), app.link(merge.head_branch ? path`governed/${merge.task_id}` : path`tasks/${merge.task_id}`, [t('task'), ' ', shortID(merge.task_id)]), ago(merge.created_at)],
  },
  rest && el('p', { className: 'prose decision-scroll', tabIndex: 0, version: merge.id }, readable(rest)),
  facts([
    [t('into'), exact(merge.base_branch)],
    [t('base'), exact(merge.base_revision)],
    [t('head'), exact(merge.head_revision)],
    [t('worktree'), exact(merge.worktree_path)],
    [t('repository'), exact(merge.repository_path)],
    [t('mergeCommit'), exact(merge.merge_commit)],
  ]),
  el('div', { className: 'stack tight', key: 'validation' },
    el('h3', {}, t('validation')),
    merge.validation_artifacts.map(({ id }) => artifact(app, id, path`merges/${merge.id}`))),
  merge.status === 'proposed' ? decision(app, merge) : outcome(decider(merge.approved_by), merge.decided_at, merge.decision_reason),
  nextStep(merge),
  merge.status === 'approved' && app.viewer.administer && withdrawal(app, merge))
}

/** An approval can be taken back until the merge is executed. @param {App} app @param {Merge} merge */
const withdrawal = (app, { id }) => el('div', { className: 'row', key: 'withdraw' }, button(t('withdraw'), () => app.confirm({
  title: t('withdrawTitle'), action: t('reject'), danger: true,
  body: [el('p', {}, t('withdrawText')), field(t('reason'), input('reason', { required: true }))],
  submit: ({ reason }) => app.api.post(path`merge-proposals/${id}/decision`, { decision: 'reject', reason }),
}), { kind: 'danger' }))

/** @param {App} app @param {Merge} merge */
function decision(app, { id }) {
  if (!app.viewer.administer) return decidedElsewhere(app, t('adminOnly'), path`merges/${id}`)
  return decisionForm(app, {
    key: id, yes: t('approve'), no: t('reject'), hint: t('twoRevisions'), needsReason: true,
    decide: (yes, reason) => app.api.post(path`merge-proposals/${id}/decision`, { decision: yes ? 'approve' : 'reject', reason }),
  })
}
