import { whoInstead } from './approvals/gate.js'

/** @typedef {import('./context.js').App} App */
/** @typedef {{questions: number, permissions: number, gates: number, merges: number, consents: number, failed_deliveries: number}} Needs */

/** As many as the approvals page holds. Any more are taken to be the viewer's. */
const gatesRead = 50

/** The panel's viewer, whose role is unknown, may be an admin. @param {App} app */
export const mayDecideAll = ({ viewer }) => viewer.administer || !viewer.decide

/**
 * The newest tasks at a gate: those that wait for this viewer, and how many wait for others.
 * @param {App} app @param {number} limit
 */
export async function gatesFor(app, limit) {
  const all = mayDecideAll(app)
  /** @type {import('./tasks/model.js').Task[]} */
  const tasks = await app.api.get('tasks', { awaits_human: true, limit: all ? limit : gatesRead })
  const own = all ? tasks : tasks.filter((task) => !whoInstead(app, task))
  return { own: own.slice(0, limit), others: tasks.length - own.length }
}

/** How many things an agent or a task waits on this viewer for. @param {App} app @param {Needs} needs */
export async function decisionsFor(app, { questions, permissions, consents, gates, merges }) {
  if (mayDecideAll(app)) return questions + permissions + consents + gates + merges
  return questions + permissions + consents + (gates && Math.max(0, gates - (await gatesFor(app, 0)).others))
}
