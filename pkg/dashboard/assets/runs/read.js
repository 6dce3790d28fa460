import { everyPage } from '../paging.js'
import { path } from '../ui.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('./types.js').Run} Run */

/** @param {Run} run */
const resultsOf = (run) => `${run.status} ${run.members.map((member) => member.completed_at)}`

/**
 * Returns what reads the page's run and its members' open asks. Answers may be large, so they are
 * fetched again only when a member has ended, and a run that has ended is not fetched again at all.
 * @param {App} app
 */
export function runReader(app) {
  const from = path`coordination-runs/${app.id}`
  /** @type {Run | undefined} */
  let whole

  /** @returns {Promise<Run>} */
  async function read() {
    if (whole?.completed_at) return whole
    /** @type {Run | undefined} */
    const brief = whole && await app.api.get(from, { brief: true })
    if (!whole || !brief || resultsOf(brief) !== resultsOf(whole)) {
      whole = /** @type {Run} */ (await app.api.get(from))
      return whole
    }
    const { prompt, synthesis, members } = whole
    return { ...brief, prompt, synthesis, members: brief.members.map((member, i) => ({ ...member, result_envelope: members[i]?.result_envelope })) }
  }

  return async () => {
    const run = await read()
    const open = run.completed_at ? [] : await everyPage(app, 'asks', 'asks', { status: 'open', run: run.id })
    return { run, asks: open.reverse() }
  }
}
