// How a dispatch stands, in words.
import { status } from '../ui.js'
import t from './dispatches.strings.js'
import remedies from './remedies.strings.js'

/** @param {any} dispatch */
export const hasEnded = (dispatch) => dispatch.status !== 'pending' && dispatch.status !== 'claimed'

/** Its status, or what holds it up. @param {any} dispatch */
export const stateBadge = ({ status: name, waiting }) =>
  waiting && waiting !== 'queued' ? status(name, { label: t.of('held_', waiting), tone: 'warn' }) : status(name)

/** Why it waits, and what would end that. @param {any} dispatch */
export const whyItWaits = ({ waiting }) => t.of('why_', waiting)

/** A remedy that a worker wrote itself is shown as it is. @param {{remedy: string}} failure */
export function remedyOf({ remedy }) {
  const [reason] = Object.entries(remedies.table).find(([, [english]]) => english === remedy) ?? []
  return reason ? remedies.of('', reason) : remedy
}
