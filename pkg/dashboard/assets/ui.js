// All that a page imports. Start at context.js; each component is described where it is defined, and the classes that
// pages may use (stack, row, grid, split, quiet, mono, truncate, prose, tone-*) in styles/base.css.
export { path, withQuery } from './context.js'
export { el, keep, patch, svg } from './dom.js'
export { messageOf, Refusal } from './refusal.js'
export { badge, meter, stat, status, toneOf } from './ui/badges.js'
export { ago, clip, dateTime, duration, elapsed, firstLine, money, none, number, percent, principal, shortID, target } from './ui/format.js'
export { button, checkbox, choices, field, form, input, select, textarea } from './ui/forms.js'
export { icon } from './ui/icons.js'
export { card, disclosure, facts, pageHeader } from './ui/layout.js'
export { filters, pager, search, table, tabs } from './ui/lists.js'
export { command, copyableID, empty, failure, notice } from './ui/notices.js'

/** @typedef {import('./context.js').App} App */
/** @typedef {import('./dom.js').Child} Child */
/** @typedef {import('./ui/badges.js').Tone} Tone */
