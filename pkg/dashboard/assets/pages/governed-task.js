// One governed task: what is due, its steps, its evidence, and all that it rests on.
import { ago, card, disclosure, el, facts, icon, notice, pageHeader, path, principal, status } from '../ui.js'
import { consentCard } from '../approvals/consent.js'
import { auditCard } from '../governed/audit.js'
import { bullets, evidenceCard, findingsCard } from '../governed/evidence.js'
import t from '../governed/governed.strings.js'
import { stepGraph } from '../governed/graph.js'
import { inputsCard } from '../governed/inputs.js'
import { commonStatus, modeBadge, shortHash, stepState, taskStatus, titleOf } from '../governed/model.js'
import { readable, visible } from '../text.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../governed/model.js').Task} Task */

/** @param {App} app @returns {Promise<{task: Task, trail: import('../governed/audit.js').Trail}>} */
async function load(app) {
  const task = await app.api.get(path`governed-tasks/${app.id}`)
  return { task, trail: await app.api.get('govern/audit', { operation_id: task.operation_id, cursor: app.query.cursor }) }
}

/** @param {App} app */
export default (app) => app.live(['govern'], () => load(app), ({ task, trail }) => [
  pageHeader({
    title: readable(titleOf(task)),
    back: app.link('governed', t('title')),
    badge: [taskStatus(task), modeBadge(task.mode)],
    actions: task.proposal_id && app.link(path`merges/${task.proposal_id}`, [icon('merge'), t('proposal')], { className: 'button primary' }),
  }),
  task.notices && notice('warn', bullets(task.notices)),
  task.consent?.status === 'open' ? consentCard(app, task.consent) : task.due && dueCard(task, task.due),
  el('div', { className: 'split', key: 'steps' },
    card({ title: t('steps') }, stepGraph(app, task.nodes), stepNotes(task)),
    detailsCard(app, task)),
  evidenceCard(task),
  task.verification?.findings && findingsCard(app, t('role_verification_execution'), task.verification.findings),
  task.review && findingsCard(app, t('role_review'), task.review),
  inputsCard(task),
  auditCard(app, trail),
])

/** @param {Task} task @param {NonNullable<Task['due']>} due */
const dueCard = ({ blockers }, due) => card({ title: t.of('due_', due.kind), tone: 'warn', key: 'due' },
  el('p', { className: 'prose' }, readable(due.text)),
  el('p', { className: 'quiet small' }, t('agentDecides')),
  blockers.length > 0 && disclosure(t('blockers'), bullets(blockers)))

/** Why each step waits or failed, or what it did. @param {Task} task */
const stepNotes = ({ nodes }) => disclosure(t('stepNotes'), nodes.map((step) => {
  const note = step.error || step.waiting || step.summary
  return el('div', { key: step.id },
    el('div', { className: 'row' },
      el('h3', {}, step.id),
      status(commonStatus(step.status), { label: stepState(step) }),
      el('span', { className: 'quiet small' }, readable([t.of('role_', step.role), step.model, ...step.write_scope].filter(Boolean).join(' · ')))),
    note && el('p', { className: 'prose quiet' }, readable(note)),
    step.main_changes && el('p', { className: 'tinted tone-warn' }, visible(t('mainChanges', { paths: step.main_changes.join(', ') }))))
}))

/** @param {App} app @param {Task} task */
const detailsCard = (app, task) => card({ title: t('details') }, facts([
  ['ID', el('span', { className: 'mono' }, task.task_id)],
  [t('project'), visible(task.project_id)],
  [t('node'), app.link(path`nodes/${task.node_id}`, task.node_id)],
  [t('folder'), el('span', { className: 'mono' }, visible(task.root))],
  [t('base'), task.base && shortHash(task.base)],
  [t('branch'), task.branch && el('span', { className: 'mono' }, visible(task.branch))],
  [t('owner'), principal(task.owner)],
  [t('created'), ago(task.created_at)],
  [t('updated'), ago(task.updated_at)],
]))
