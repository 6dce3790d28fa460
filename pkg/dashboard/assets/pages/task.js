// One task: its stages, what its gate waits for, its work and its history.
import { ago, card, copyableID, el, elapsed, empty, facts, notice, pageHeader, pager, path, principal, shortID, status, table, target, toneOf } from '../ui.js'
import { controls } from '../approvals/decision.js'
import { gateDecision } from '../approvals/gate.js'
import { mergeStatus, mergeTitle } from '../approvals/merge.js'
import { commandLine } from '../shellwords.js'
import { taskControls } from '../tasks/controls.js'
import { awaitsPerson, gateOf, hasEnded, stageName, stageOf } from '../tasks/model.js'
import { stages, taskStatus } from '../tasks/stages.js'
import t from '../tasks/tasks.strings.js'
import { readable } from '../text.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../tasks/model.js').Task} Task */
/** @typedef {import('../approvals/merge.js').Merge} Merge */
/** @typedef {{id: string, stage_id: string, visit: number, assignee: string, status: string, created_at: string, done_at: string | null}} Subtask */
/** @typedef {{participant_binding_id: string, runtime_session_ref: string, runtime_actor_ref: string | null}} Binding */
/** @typedef {{entries: import('../tasks/model.js').FlowEntry[], next_cursor: string | null}} Log */

/** @param {App} app @returns {Promise<[{task: Task, subtasks: Subtask[], session_bindings: Binding[]}, Log, {proposals: Merge[]}]>} */
const load = (app) => Promise.all([
  app.api.get(path`tasks/${app.id}/status`),
  app.api.get(path`tasks/${app.id}/flow-log`, { cursor: app.query.cursor, limit: 50 }),
  app.api.get('merge-proposals', { task_id: app.id, limit: 20 }),
])

/** @param {App} app */
export default (app) => app.live(['tasks', 'merges'], () => load(app), ([{ task, subtasks, session_bindings: sessions }, log, { proposals }]) => {
  const stage = stageOf(task)
  const unfinished = gateOf(stage) === 'all_subtasks_done' ? subtasks.filter((each) => each.visit === task.visit && each.status === 'in_progress').length : 0
  const open = !hasEnded(task)
  const mine = controls(app, task.owner)
  return [
    pageHeader({ title: readable(task.title), back: app.link('tasks', t('title')), badge: taskStatus(task), actions: open && mine && taskControls(app, task, unfinished > 0) }),
    task.error_detail && notice(toneOf(task.state), el('span', { className: 'prose' }, readable(task.error_detail))),
    card({ key: 'stages' }, stages(task),
      task.state === 'active' && unfinished > 0 && el('p', { className: 'quiet' }, t('unfinished', { n: unfinished })),
      task.state === 'active' && task.due_at && el('p', { className: 'quiet' }, t('movesOn'), ' ', ago(task.due_at)),
      open && !mine && el('p', { className: 'quiet' }, t('ownerOnly', { owner: principal(task.owner) }))),
    el('div', { className: 'split', key: 'columns' },
      el('div', { className: 'stack' },
        awaitsPerson(task) && el('div', { className: 'decision', key: 'gate' },
          card({ title: t('decide', { stage: stageName(stage), visit: task.visit }), tone: 'warn' }, gateDecision(app, task))),
        task.description && card({ title: t('description') }, el('p', { className: 'prose' }, readable(task.description))),
        subtaskCard(app, task, subtasks),
        proposals.length > 0 && mergesCard(app, proposals),
        logCard(app, log)),
      el('div', { className: 'stack' }, detailsCard(task), teamCard(task, sessions))),
  ]
})

/** @param {App} app @param {Task} task @param {Subtask[]} subtasks */
const subtaskCard = (app, task, subtasks) => card({ title: t('subtasks'), flush: true }, table({
  rows: subtasks.toReversed(),
  key: (each) => each.id,
  label: t('subtasks'),
  empty: empty({ title: t('noSubtasks'), command: hasEnded(task) ? undefined : commandLine('agora', 'run', '--task', task.id, 'What to do') }),
  columns: [
    { label: t('agent'), main: true, cell: (each) => app.link(path`dispatches/${each.id}`, [target(each.assignee), ' ', el('span', { className: 'quiet' }, shortID(each.id))]) },
    { label: t('state'), cell: (each) => status(each.status === 'in_progress' ? 'active' : each.status) },
    { label: t('stage'), cell: (each) => t('atVisit', { stage: each.stage_id, visit: each.visit }) },
    { label: t('took'), numeric: true, cell: (each) => elapsed(each.created_at, each.done_at) },
  ],
}))

/** @param {App} app @param {Merge[]} proposals */
const mergesCard = (app, proposals) => card({ title: t('merges') }, proposals.map((merge) =>
  el('div', { className: 'row spread', key: merge.id }, app.link(path`merges/${merge.id}`, mergeTitle(merge)), mergeStatus(merge))))

/** @param {App} app @param {Log} log */
const logCard = (app, { entries, next_cursor: next }) => card({ title: t('log') },
  el('ol', { className: 'task-log' }, entries.map((entry) => el('li', { className: `tone-${toneOf(entry.event)}`, key: entry.id },
    el('div', {},
      el('strong', {}, t.of('event_', entry.event)), ' ',
      entry.stage_id && t('atVisit', { stage: entry.stage_id, visit: entry.visit }),
      el('span', { className: 'quiet' }, ` · ${principal(entry.actor)}`),
      entry.detail && el('p', { className: 'prose quiet' }, readable(entry.detail))),
    el('span', { className: 'quiet small' }, ago(entry.created_at))))),
  pager(app, next))

/** @param {Task} task */
const detailsCard = (task) => card({ title: t('details') }, facts([
  ['ID', copyableID(task.id)],
  [t('type'), t.of('type_', task.type)],
  [t('priority'), t.of('priority_', task.priority)],
  [t('project'), task.project_id],
  [t('owner'), principal(task.owner)],
  [t('visit'), task.visit],
  [t('created'), ago(task.created_at)],
  [t('updated'), ago(task.updated_at)],
]))

/** @param {Task} task @param {Binding[]} sessions */
const teamCard = (task, sessions) => card({ title: t('participants') }, task.team.members.map(({ role, agentId, participant_binding_id: participant }) => {
  const session = sessions.find((each) => each.participant_binding_id === participant)
  const agent = session?.runtime_actor_ref ?? agentId
  return el('div', {},
    el('div', { className: 'row spread' }, el('h3', {}, role), agent !== role && target(agent)),
    participant && el('div', { className: 'quiet small' },
      session ? [t('session'), ' ', el('span', { className: 'mono' }, session.runtime_session_ref)] : t('noSession')))
}))
