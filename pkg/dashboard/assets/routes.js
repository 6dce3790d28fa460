// Every page, by its address. The first that fits is shown; "*" is app.id.

/** @type {[string, () => Promise<{default: (app: import('./context.js').App) => import('./dom.js').Child}>][]} */
const routes = [
  ['', () => import('./pages/overview.js')],
  ['dispatches', () => import('./pages/dispatches.js')],
  ['dispatches/new', () => import('./pages/dispatch-new.js')],
  ['dispatches/*', () => import('./pages/dispatch.js')],
  ['approvals', () => import('./pages/approvals.js')],
  ['approvals/*', () => import('./pages/approval.js')],
  ['nodes', () => import('./pages/nodes.js')],
  ['nodes/*', () => import('./pages/node.js')],
  ['tasks', () => import('./pages/tasks.js')],
  ['tasks/*', () => import('./pages/task.js')],
  ['merges/*', () => import('./pages/merge.js')],
  ['consents/*', () => import('./pages/consent.js')],
  ['governed', () => import('./pages/governed-tasks.js')],
  ['governed/*', () => import('./pages/governed-task.js')],
  ['runs', () => import('./pages/runs.js')],
  ['runs/new', () => import('./pages/run-new.js')],
  ['runs/*', () => import('./pages/run.js')],
  ['scorecards', () => import('./pages/scorecards.js')],
  ['outbox', () => import('./pages/outbox.js')],
]

/** @param {string} place */
export function routeOf(place) {
  const address = place.replace(/\/?(\?.*)?$/, '')
  const [first = '', id = ''] = address.split('/')
  const load = routes.find(([pattern]) => pattern.replace('*', () => id || '*') === address)?.[1]
  const section = ['merges', 'consents'].includes(first) ? 'approvals' : first
  try {
    return { section, id: decodeURIComponent(id), load }
  } catch {
    return { section, id, load: undefined }
  }
}
