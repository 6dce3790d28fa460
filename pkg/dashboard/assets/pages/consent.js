// One consent or exemption. This is a consent's url.
import { pageHeader, path } from '../ui.js'
import t from '../approvals/approvals.strings.js'
import { consentCard } from '../approvals/consent.js'
import g from '../governed/governed.strings.js'

/** @param {import('../ui.js').App} app */
export default (app) => app.live(['govern'], () => app.api.get(path`govern/consents/${app.id}`), (consent) => [
  pageHeader({ title: g('consent'), back: app.link('approvals', t('title')) }),
  consentCard(app, consent),
])
