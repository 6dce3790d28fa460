// What waits for the viewer, as opposed to what waits for anyone.
import { controls } from './approvals/decision.js'

/** @typedef {import('./context.js').App} App */
/** @typedef {{questions: number, permissions: number, gates: number, merges: number, consents: number, failed_deliveries: number}} Needs */

/** All that can bring a decision, or settle one. */
export const decisionTopics = ['asks', 'tasks', 'merges', 'govern']

/** How many of a kind the approvals page holds. Any more are taken to be the viewer's. */
export const mostShown = 50

/** The panel's viewer, whose role is unknown, may be an admin. @param {App} app */
export const mayDecideAll = ({ viewer }) => viewer.administer || !viewer.decide

/**
 * The newest of a kind that wait for this viewer, and how many wait for others.
 * @template Item
 * @param {App} app @param {number} limit @param {(limit: number) => Promise<Item[]>} read @param {(item: Item) => unknown} isOwn
 */
async function share(app, limit, read, isOwn) {
  const all = mayDecideAll(app)
  const items = await read(all ? limit : mostShown)
  const own = all ? items : items.filter(isOwn)
  return { own: own.slice(0, limit), others: items.length - own.length }
}

/** @param {App} app @param {number} most */
export const gatesFor = (app, most) => share(app, most,
  (limit) => app.api.get('tasks', { awaits_human: true, limit }),
  (/** @type {import('./tasks/model.js').Task} */ task) => task.deciders?.caller)

/** @param {App} app @param {number} most */
export const asksFor = (app, most) => share(app, most,
  async (limit) => (await app.api.get('asks', { status: 'open', limit })).asks,
  (/** @type {import('./approvals/ask.js').Ask} */ ask) => ask.call || controls(app, ask.owner))

/** How many things an agent or a task waits on this viewer for. @param {App} app @param {Needs} needs */
export async function decisionsFor(app, { questions, permissions, consents, gates, merges }) {
  if (mayDecideAll(app)) return questions + permissions + consents + gates + merges
  /** @param {number} count @param {typeof gatesFor | typeof asksFor} kind */
  const own = async (count, kind) => count && Math.max(0, count - (await kind(app, 0)).others)
  return permissions + consents + await own(questions, asksFor) + await own(gates, gatesFor)
}
