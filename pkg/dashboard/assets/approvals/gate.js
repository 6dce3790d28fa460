// A task that waits for a person at the end of a stage.
import { ago, el, path, principal, status } from '../ui.js'
import { stageName, stageOf } from '../tasks/model.js'
import { readable } from '../text.js'
import t from './approvals.strings.js'
import { decidedElsewhere, decisionCard, decisionForm } from './decision.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../tasks/model.js').Task} Task */

/** @param {App} app @param {Task} task */
export const gateCard = (app, task) => decisionCard({
  key: task.id,
  icon: 'tasks',
  kind: t('gate'),
  title: app.link(path`tasks/${task.id}`, readable(task.title)),
  badge: status('open'),
  details: [t('atStage', { stage: stageName(stageOf(task)), visit: task.visit }), t('for', { owner: principal(task.owner) }), ago(task.stage_entered_at)],
}, task.description && el('p', { className: 'prose clamp' }, readable(task.description)), gateDecision(app, task))

/** The votes so far, and the form or who can use it. A decision names the visit that was drawn. @param {App} app @param {Task} task */
export function gateDecision(app, task) {
  const { gate } = stageOf(task)
  const quorum = gate?.type === 'quorum'
  const who = whoInstead(task)
  return [
    quorum && el('div', { className: 'row' },
      el('span', { className: 'quiet' }, t('quorum', { n: gate.required ?? 0 })),
      Object.entries(task.votes ?? {}).map(([voter, vote]) => status(vote === 'approve' ? 'approved' : 'rejected', { label: `${principal(voter)} · ${t.of('voted_', vote)}` }))),
    who ? decidedElsewhere(app, who, path`tasks/${task.id}`) : decisionForm(app, {
      key: `${task.id} ${task.visit}`,
      yes: t(quorum ? 'voteApprove' : 'approve'),
      no: t(quorum ? 'voteReject' : 'reject'),
      hint: consequences(task),
      decide: (yes, comment) => app.api.post(path`tasks/${task.id}/${yes ? 'approve' : 'reject'}`, { visit: task.visit, comment }),
    }),
  ]
}

/** Says who can decide, unless the viewer can. @param {Task} task */
function whoInstead({ deciders }) {
  if (!deciders || deciders.caller) return ''
  if (deciders.admins_only) return t('adminOnly')
  return deciders.people.length > 0 ? t('namedOnly', { names: deciders.people.map(principal).join(', ') }) : t('signedInOnly')
}

/** @param {Task} task */
function consequences(task) {
  const { stages } = task.workflow
  const stage = stageOf(task)
  const next = stages[stages.indexOf(stage) + 1]
  const back = stages.find(({ id }) => id === stage.reject_target) ?? stage
  return `${next ? t('approvalGoes', { stage: stageName(next) }) : t('approvalEnds')} ${t('rejectionGoes', { stage: stageName(back) })}`
}
