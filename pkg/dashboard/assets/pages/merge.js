// One merge proposal.
import { pageHeader, path } from '../ui.js'
import t from '../approvals/approvals.strings.js'
import { loadArtifacts } from '../approvals/artifact.js'
import { mergeCard } from '../approvals/merge.js'

/** @param {import('../ui.js').App} app */
export default function mergePage(app) {
  async function load() {
    const merge = await app.api.get(path`merge-proposals/${app.id}`)
    await loadArtifacts(app, [merge])
    return merge
  }
  return app.live(['merges'], load, (merge) => [pageHeader({ title: t('merge'), back: app.link('approvals', t('title')) }), mergeCard(app, merge)])
}
