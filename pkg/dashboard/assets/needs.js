/** @typedef {{questions: number, permissions: number, gates: number, merges: number, consents: number, failed_deliveries: number}} Needs */

/**
 * How many things an agent or a task waits on this viewer for. A merge is only for an admin to decide, but the
 * panel's viewer, whose role is unknown, may be one.
 * @param {Needs} needs @param {import('./context.js').Viewer} viewer
 */
export const decisionsFor = (needs, viewer) => needs.questions + needs.permissions + needs.gates + needs.consents + (seesMerges(viewer) ? needs.merges : 0)

/** @param {import('./context.js').Viewer} viewer */
export const seesMerges = (viewer) => viewer.administer || !viewer.decide
