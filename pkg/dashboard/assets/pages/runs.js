import t from '../runs/runs.strings.js'
import { createCommand, runStatus, verdict } from '../runs/status.js'
import { ago, card, choices, el, elapsed, empty, filters, icon, pageHeader, pager, path, principal, table, tabs } from '../ui.js'

const statuses = ['running', 'verifying', 'completed', 'partial', 'budget_exhausted', 'failed', 'cancelled']

/** @param {import('../ui.js').App} app */
export default function runsPage(app) {
  const load = () => app.api.get('coordination-runs', { brief: true, limit: 50, status: app.query.status, cursor: app.query.cursor })
  return [
    pageHeader({ title: t('runs'), subtitle: t('about'), actions: app.link('runs/new', [icon('plus'), t('create')], { className: 'button primary' }) }),
    app.live(['runs'], load, (/** @type {{runs: import('../runs/types.js').Run[], next_cursor: string | null}} */ { runs, next_cursor: next }) => [
      (runs.length > 0 || app.query.status) && filters(tabs(app, 'status', t('status'),
        [['', t('all')], ...choices(statuses, (name) => t.of('status_', name))])),
      card({ flush: true }, table({
        label: t('runs'),
        rows: runs,
        key: (run) => run.id,
        columns: [
          { label: t('status'), cell: runStatus },
          { label: t('prompt'), main: true, cell: (run) => app.link(path`runs/${run.id}`, el('span', { className: 'clamp' }, run.prompt)) },
          { label: t('answer'), cell: (run) => run.completed_at && run.synthesis && verdict(run.synthesis) },
          { label: t('mode'), cell: (run) => t.of('mode_', run.mode) },
          { label: t('members'), numeric: true, cell: ({ members }) => `${members.filter((member) => member.status === 'completed').length}/${members.length}` },
          { label: t('time'), numeric: true, wide: true, cell: (run) => elapsed(run.created_at, run.completed_at) },
          { label: t('owner'), wide: true, cell: (run) => principal(run.owner) },
          { label: t('started'), cell: (run) => el('span', { className: 'quiet' }, ago(run.created_at)) },
        ],
        empty: app.query.status ? empty({ icon: 'search', title: t('noMatch') }) : empty({ icon: 'runs', title: t('none'), text: t('noneText'), command: createCommand(app) }),
      }), pager(app, next)),
    ]),
  ]
}
