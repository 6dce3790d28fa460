// The list of governed tasks.
import { ago, card, choices, el, empty, filters, meter, pageHeader, pager, path, principal, table, tabs } from '../ui.js'
import t from '../governed/governed.strings.js'
import { modeBadge, taskStatus, titleOf } from '../governed/model.js'
import { readable, visible } from '../text.js'

/** @typedef {import('../ui.js').App} App */

const states = ['decision_due', 'in_progress', 'completed', 'cancelled']

/** @param {App} app @returns {Promise<{tasks: import('../governed/model.js').Task[], next_cursor: string | null}>} */
const load = (app) => app.api.get('governed-tasks', { status: app.query.status, cursor: app.query.cursor, limit: 50 })

/** @param {App} app */
export default (app) => app.live(['govern'], () => load(app), ({ tasks, next_cursor: next }) => [
  pageHeader({ title: t('title') }),
  filters(tabs(app, 'status', t('state'), [['', t('all')], ...choices(states, (state) => t.of('state_', state))])),
  card({ flush: true }, table({
    rows: tasks,
    key: (task) => task.task_id,
    label: t('title'),
    empty: app.query.status
      ? empty({ icon: 'search', title: t('noMatch') })
      : empty({ icon: 'governed', title: t('none'), text: t('noneText'), command: 'agora govern init' }),
    columns: [
      {
        label: t('task'),
        main: true,
        cell: (task) => [
          app.link(path`governed/${task.task_id}`, readable(titleOf(task)), { className: 'truncate' }),
          el('span', { className: 'quiet small truncate' }, visible(task.project_id), ` @${task.node_id}`),
        ],
      },
      { label: t('state'), cell: taskStatus },
      { label: t('mode'), cell: (task) => modeBadge(task.mode) },
      {
        label: t('steps'),
        cell({ nodes }) {
          const done = nodes.filter((step) => step.status === 'completed').length
          return meter({ label: t('steps'), value: done, max: nodes.length, text: `${done}/${nodes.length}` })
        },
      },
      { label: t('owner'), wide: true, cell: (task) => principal(task.owner) },
      { label: t('updated'), cell: (task) => ago(task.updated_at) },
    ],
  }), pager(app, next)),
])
