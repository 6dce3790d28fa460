// The list of tasks.
import { ago, badge, button, card, choices, el, empty, filters, pageHeader, pager, path, principal, search, table, tabs } from '../ui.js'
import { createTask } from '../tasks/create.js'
import { stageName, stageOf } from '../tasks/model.js'
import { stagesPassed, taskStatus } from '../tasks/stages.js'
import t from '../tasks/tasks.strings.js'
import { readable } from '../text.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../tasks/model.js').Task} Task */

const states = ['active', 'blocked', 'paused', 'done', 'cancelled']

/** @param {App} app @returns {Promise<Task[]>} */
function load(app) {
  const { state, project, cursor } = app.query
  return app.api.get('tasks', { ...(state === 'waiting' ? { awaits_human: true } : { state }), project_id: project, cursor, limit: 50 })
}

/** @param {App} app */
export default (app) => app.live(['tasks'], () => load(app), (tasks) => [
  pageHeader({ title: t('title'), actions: button(t('new'), () => createTask(app), { kind: 'primary', icon: 'plus' }) }),
  filters(
    tabs(app, 'state', t('state'), [['', t('all')], ['waiting', t('needsPerson')], ...choices(states, (state) => t.of('state_', state))]),
    search(app, 'project', t('projectFilter'))),
  card({ flush: true }, table({
    rows: tasks,
    key: (task) => task.id,
    label: t('title'),
    empty: app.query.state || app.query.project
      ? empty({ icon: 'search', title: t('noMatch') })
      : empty({ icon: 'tasks', title: t('none'), text: t('noneText'), command: app.command('agora create --type implementation "Add the export command"', 'create --type implementation "Add the export command"') }),
    columns: [
      {
        label: t('task'),
        main: true,
        cell: (task) => [
          app.link(path`tasks/${task.id}`, readable(task.title), { className: 'truncate' }),
          el('span', { className: 'row quiet small' },
            [t.of('type_', task.type), task.project_id].filter(Boolean).join(' · '), task.priority === 'high' && badge(t('priority_high'), 'warn')),
        ],
      },
      { label: t('state'), cell: taskStatus },
      {
        label: t('stage'),
        cell(task) {
          const all = task.workflow.stages.length
          return [stageName(stageOf(task)), el('span', { className: 'quiet' }, ` ${Math.min(stagesPassed(task) + 1, all)}/${all}`)]
        },
      },
      { label: t('owner'), wide: true, cell: (task) => principal(task.owner) },
      { label: t('updated'), cell: (task) => ago(task.updated_at) },
    ],
  }), pager(app, tasks.at(-1)?.next_cursor)),
])
