// Something about a governed change that only the user can agree to.
import { ago, el, path, principal, status } from '../ui.js'
import g from '../governed/governed.strings.js'
import { modeBadge } from '../governed/model.js'
import { visible } from '../text.js'
import t from './approvals.strings.js'
import { decidedElsewhere, decider, decisionCard, decisionForm, outcome } from './decision.js'

/**
 * @typedef {object} Consent
 * @property {string} id
 * @property {string} kind
 * @property {string} owner
 * @property {string} node_id
 * @property {string} root
 * @property {string} text all that is agreed to
 * @property {string[]} paths
 * @property {string} status
 * @property {string} [mode]
 * @property {string} [task_id]
 * @property {string} [decided_by]
 * @property {string} [comment]
 * @property {string} created_at
 * @property {string | null} decided_at
 * @property {string | null} spent_at
 */

/** @param {import('../ui.js').App} app @param {Consent} consent */
export const consentCard = (app, consent) => decisionCard({
  key: consent.id,
  icon: 'governed',
  kind: g('consent'),
  title: app.link(path`consents/${consent.id}`, g.of('kind_', consent.kind)),
  badge: status(consent.status),
  details: [
    consent.mode && modeBadge(consent.mode),
    [visible(consent.root), ` @${consent.node_id}`],
    t('for', { owner: principal(consent.owner) }),
    consent.task_id && app.link(path`governed/${consent.task_id}`, g('task')),
    ago(consent.created_at),
    consent.spent_at && [g('spent'), ' ', ago(consent.spent_at)],
  ],
}, el('p', { className: 'prose' }, visible(consent.text)), decision(app, consent))

/** @param {import('../ui.js').App} app @param {Consent} consent */
function decision(app, { id, status: state, decided_by: by, decided_at: at, comment }) {
  if (state !== 'open') return outcome(decider(by), at, comment)
  if (!app.viewer.decide) return decidedElsewhere(app, t('signedInOnly'), path`consents/${id}`)
  return decisionForm(app, {
    key: id,
    yes: g('agree'),
    no: g('refuse'),
    hint: g('binds'),
    decide: (yes, why) => app.api.post(path`govern/consents/${id}/decide`, { verdict: yes ? 'allow' : 'deny', comment: why }),
  })
}
