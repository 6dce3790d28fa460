// The first few of each kind of thing that waits for a person.
import g from '../governed/governed.strings.js'
import { asksFor, decisionTopics, gatesFor, mayDecideAll } from '../needs.js'
import { visible } from '../text.js'
import { ago, card, el, firstLine, icon, path, principal, target } from '../ui.js'
import t from './overview.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {{place: string, icon: import('../ui/icons.js').Icon, title: string, detail: import('../ui.js').Child, since?: string}} Need */

const limit = 4

/** @param {App} app @returns {Promise<Need[]>} */
async function load(app) {
  const { api } = app
  const { needs } = await api.get('overview')
  const [asks, consents, gates, merges] = await Promise.all([
    needs.questions + needs.permissions > 0 && asksFor(app, limit),
    needs.consents > 0 && api.get('govern/consents', { status: 'open', limit }),
    needs.gates > 0 && gatesFor(app, limit),
    needs.merges > 0 && mayDecideAll(app) && api.get('merge-proposals', { status: 'proposed', limit }),
  ])
  const undelivered = needs.failed_deliveries
  return [
    ...(asks ? asks.own.map(askNeed) : []),
    ...(consents ? consents.consents.map(consentNeed) : []),
    ...(gates ? gates.own.map(gateNeed) : []),
    ...(merges ? merges.proposals.map(mergeNeed) : []),
    ...(undelivered ? [{ place: 'outbox?status=failed', icon: 'outbox', title: t('undelivered', { n: undelivered }), detail: t('inOutbox') }] : []),
  ]
}

/** @param {import('../approvals/ask.js').Ask} ask @returns {Need} */
const askNeed = ({ id, call, questions, runtime_target_ref, created_at }) => ({
  place: path`approvals/${id}`,
  icon: call ? 'terminal' : 'question',
  title: call ? [call.tool, call.title].filter(Boolean).join(': ') : (questions?.[0]?.text ?? ''),
  detail: [t(call ? 'permission' : 'question'), ' · ', target(runtime_target_ref)],
  since: created_at,
})

/** @param {import('../approvals/consent.js').Consent} consent @returns {Need} */
const consentNeed = ({ id, kind, owner, created_at }) =>
  ({ place: path`consents/${id}`, icon: 'governed', title: g.of('kind_', kind), detail: [g('consent'), ' · ', principal(owner)], since: created_at })

/** @param {import('../tasks/model.js').Task} task @returns {Need} */
const gateNeed = (task) =>
  ({ place: path`tasks/${task.id}`, icon: 'tasks', title: task.title, detail: [t('gate'), ' · ', task.current_stage], since: task.stage_entered_at })

/** @param {import('../approvals/merge.js').Merge} merge @returns {Need} */
const mergeNeed = (merge) =>
  ({ place: path`merges/${merge.id}`, icon: 'merge', title: merge.diff_summary, detail: [t('merge'), ' · ', principal(merge.owner)], since: merge.created_at })

/** It is empty while nothing waits. @param {App} app */
export function needsCard(app) {
  const element = app.live([...decisionTopics, 'deliveries'], () => load(app), (needs) =>
    needs.length > 0 && card({ title: t('needs'), tone: 'warn', flush: true, actions: app.link('approvals', t('allApprovals')) },
      el('ul', { className: 'overview-list' }, needs.map((need) => el('li', { key: need.place }, app.link(need.place, [
        icon(need.icon),
        el('span', { className: 'overview-item' },
          el('strong', { className: 'truncate' }, visible(firstLine(need.title, 200))),
          el('span', { className: 'quiet small truncate' }, need.detail)),
        need.since && el('span', { className: 'quiet small' }, ago(need.since)),
      ]))))))
  element.classList.add('overview-needs')
  return element
}
