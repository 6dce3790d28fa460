// One question or tool call. This is an ask's url.
import { pageHeader, path } from '../ui.js'
import t from '../approvals/approvals.strings.js'
import { ask } from '../approvals/ask.js'

/** @param {import('../ui.js').App} app */
export default (app) => app.live(['asks'], () => app.api.get(path`asks/${app.id}`), (asked) => [
  pageHeader({ title: t(asked.call ? 'permission' : 'question'), back: app.link('approvals', t('title')) }),
  ask(app, asked),
])
