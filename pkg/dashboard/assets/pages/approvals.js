// All that waits for a person, oldest first, and then what has been decided.
import { card, el, empty, notice, pageHeader, path } from '../ui.js'
import t from '../approvals/approvals.strings.js'
import { loadArtifacts } from '../approvals/artifact.js'
import { ask } from '../approvals/ask.js'
import { consentCard } from '../approvals/consent.js'
import { gateCard } from '../approvals/gate.js'
import { decisionHistory } from '../approvals/history.js'
import { mergeCard, mergeTitle, nextStep } from '../approvals/merge.js'
import { decisionTopics, mostShown as limit } from '../needs.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('../approvals/merge.js').Merge} Merge */

/**
 * @param {App} app
 * @returns {Promise<{asks: import('../approvals/ask.js').Ask[], consents: import('../approvals/consent.js').Consent[], tasks: import('../tasks/model.js').Task[], proposed: Merge[], approved: Merge[], more: boolean}>}
 */
async function load(app) {
  const [asks, consents, tasks, proposed, approved] = await Promise.all([
    app.api.get('asks', { status: 'open', limit }),
    app.api.get('govern/consents', { status: 'open', limit }),
    app.api.get('tasks', { awaits_human: true, limit }),
    app.api.get('merge-proposals', { status: 'proposed', limit: 10 }),
    app.api.get('merge-proposals', { status: 'approved', limit: 10 }),
  ])
  await loadArtifacts(app, proposed.proposals)
  const more = Boolean(asks.next_cursor || consents.next_cursor || tasks.at(-1)?.next_cursor || proposed.next_cursor || approved.next_cursor)
  return { asks: asks.asks, consents: consents.consents, tasks, proposed: proposed.proposals, approved: approved.proposals, more }
}

/** @param {App} app */
export default function approvalsPage(app) {
  const waiting = app.live(decisionTopics, () => load(app), ({ asks, consents, tasks, proposed, approved, more }) => {
    // Asks come first, since an agent stands still for each.
    const cards = [
      ...asks.toReversed().map((each) => ask(app, each)),
      ...consents.toReversed().map((consent) => consentCard(app, consent)),
      ...tasks.toReversed().map((task) => gateCard(app, task)),
      ...proposed.toReversed().map((merge) => mergeCard(app, merge)),
    ]
    return [
      pageHeader({ title: t('title'), subtitle: cards.length > 0 && t('count', { n: cards.length }) }),
      el('section', { className: 'stack', ariaLabel: t('waiting'), key: 'waiting' },
        cards,
        more && notice('info', t('more')),
        approved.length > 0 && card({ title: t('toExecute') }, approved.map((merge) =>
          el('div', { className: 'stack tight', key: merge.id }, el('h3', {}, app.link(path`merges/${merge.id}`, mergeTitle(merge))), nextStep(merge)))),
        cards.length + approved.length === 0 && card({},
          empty({ icon: 'approvals', title: t('nothing'), text: t('nothingText'), command: app.command('agora create --type coding "Plan the release"', 'create --type coding "Plan the release"') }))),
    ]
  })
  return [waiting, decisionHistory(app)]
}
