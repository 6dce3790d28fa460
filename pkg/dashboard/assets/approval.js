// One tool call, and the decision on it.
import { call, home } from './api.js'
import { alertBox, el, messageOf, timeOf } from './dom.js'
import { indent, visible } from './text.js'

/**
 * @typedef {object} Ask
 * @property {string} id
 * @property {string} dispatch_id
 * @property {string} runtime_target_ref
 * @property {string} owner
 * @property {number} attempt
 * @property {{tool: string, title?: string, reason?: string, input: string}} [call]
 * @property {string} status
 * @property {string} [decided_by]
 * @property {boolean} [delegated]
 * @property {string} [comment]
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string} decided_at
 */

/** @type {Record<string, string>} */
const statusNames = { open: 'Waiting', allowed: 'Allowed', denied: 'Denied', expired: 'Timed out', void: 'No longer needed' }

/**
 * @param {Ask} ask
 * @param {{decided: () => void, folded?: boolean}} options
 */
export function approvalCard(ask, { decided, folded }) {
  const { tool = 'A question', title, reason, input = '' } = ask.call ?? {}
  const open = ask.status === 'open'
  const details = [
    facts({
      Agent: ask.runtime_target_ref,
      'Sent by': ask.owner,
      Dispatch: `${ask.dispatch_id}, attempt ${ask.attempt}`,
      Asked: timeOf(ask.created_at),
      'Times out': open && timeOf(ask.expires_at),
      'It says': [title, reason].filter(Boolean).join('\n'),
    }),
    ask.call
      ? el('pre', { className: 'call' }, visible(indent(input)))
      : el('p', {}, 'Whoever sent the work answers this, for instance with agora reply.'),
  ]
  return el('article', { className: 'card' },
    el('header', {},
      el('h3', {}, el('a', { href: new URL(`approvals/${encodeURIComponent(ask.id)}`, home).href }, visible(tool))),
      el('span', { className: `status ${ask.status}` }, statusNames[ask.status] ?? ask.status)),
    !open && outcome(ask),
    ...(folded ? [el('details', {}, el('summary', {}, 'The call'), ...details)] : details),
    open && ask.call && decision(ask, decided))
}

/** @param {Record<string, Node | string | false>} values by name; empty ones are left out */
function facts(values) {
  return el('dl', {}, ...Object.entries(values).flatMap(([name, value]) =>
    value ? [el('dt', {}, name), el('dd', {}, typeof value === 'string' ? visible(value) : value)] : []))
}

/** @param {Ask} ask */
function outcome(ask) {
  const name = ask.decided_by?.replace(/^user:/, '') ?? ''
  const who = ask.delegated ? `${name} (delegated, not a person)` : name
  return facts({ 'Decided by': who, When: timeOf(ask.decided_at), Why: ask.comment ?? '' })
}

/** @param {Ask} ask @param {() => void} decided */
function decision(ask, decided) {
  const comment = el('input', { name: 'comment', autocomplete: 'off' })
  const alert = alertBox()
  /** @param {'allow' | 'deny'} verdict @returns {Promise<void>} */
  async function decide(verdict) {
    controls.disabled = true
    try {
      await call(`asks/${encodeURIComponent(ask.id)}/decide`, { verdict, comment: comment.value })
    } catch (error) {
      alert.textContent = messageOf(error)
      controls.disabled = false
    }
    decided()
  }
  /** @type {HTMLFieldSetElement} */
  const controls = el('fieldset', {},
    el('label', {}, 'Comment (optional)', comment),
    alert,
    el('div', { className: 'buttons' },
      el('button', { onclick: () => decide('deny') }, 'Deny'),
      el('button', { className: 'primary allow', onclick: () => decide('allow') }, 'Allow')))
  return controls
}
