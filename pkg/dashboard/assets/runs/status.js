import { badge, status } from '../ui.js'
import t from './runs.strings.js'

/** @typedef {import('./types.js').Run} Run */

/** @type {Record<string, import('../ui.js').Tone>} */
const tones = { verifying: 'info', budget_exhausted: 'warn' }

/** @param {Run} run */
export const runStatus = (run) => status(run.status, { label: t.of('status_', run.status), tone: tones[run.status] })

/** @param {import('./types.js').Synthesis} synthesis */
export const verdict = ({ verified }) => (verified ? badge(t('verified'), 'good') : badge(t('unverified')))

/** What an empty page of runs or scorecards tells its viewer to run. @param {import('../ui.js').App} app */
export const createCommand = (app) => app.command(
  'agora coordination create --mode council --agent dsh:NODE:AGENT --agent dsh:NODE:OTHER "Your question"',
  'run --mode council --agents dsh:NODE:AGENT,dsh:NODE:OTHER "Your question"')
