// What stands in for content: loading, nothing yet, and failure.
import { el, patch } from '../dom.js'
import { messageOf, Refusal } from '../refusal.js'
import { shortID } from './format.js'
import { button } from './forms.js'
import { icon } from './icons.js'
import t from './ui.strings.js'

/** @typedef {import('../dom.js').Child} Child */

/** @param {import('./badges.js').Tone} tone @param {Child[]} children */
export const notice = (tone, ...children) => el('div', { className: `notice tone-${tone}`, key: `notice ${tone}` }, children)

export const loading = () => el('p', { className: 'loading quiet', key: 'loading' }, t('loading'))

/** @param {Child} why @param {Child} [action] */
export const notFound = (why, action) => el('div', { className: 'empty', key: 'missing' },
  icon('search'), el('h1', {}, t('notFound')), el('p', { className: 'quiet' }, why), action)

/** @param {unknown} error @param {() => unknown} [retry] */
export function failure(error, retry) {
  if (error instanceof Refusal && error.status === 404) return notFound(messageOf(error))
  return el('div', { className: 'notice row spread tone-bad', role: 'alert', key: 'failure' }, messageOf(error), retry && button(t('retry'), retry, { small: true }))
}

/**
 * An empty list, with the command that fills it.
 * @param {{title: string, text?: Child, command?: string, icon?: import('./icons.js').Icon, action?: Child}} parts
 */
export const empty = (parts) => el('div', { className: 'empty', key: 'empty' },
  parts.icon && icon(parts.icon),
  el('p', { className: 'empty-title' }, parts.title),
  parts.text && el('p', { className: 'quiet' }, parts.text),
  parts.command && command(parts.command),
  parts.action)

/** A command to copy. @param {string} text */
export const command = (text) => el('div', { className: 'command' }, el('code', {}, text), copyButton(text))

/** The start of an id, with a button that copies all of it. @param {string} id */
export const copyableID = (id) => el('span', { className: 'row' }, shortID(id), copyButton(id))

/** It is left out where the browser has no clipboard, as on plain HTTP from another machine. @param {string | (() => string)} text */
export const copyButton = (text) => isSecureContext && button(icon('copy'), async ({ currentTarget }) => {
  const self = /** @type {Element} */ (currentTarget)
  /** @param {'copy' | 'check'} name @param {string} label */
  const show = (name, label) => patch(Object.assign(self, { ariaLabel: label }), icon(name))
  await navigator.clipboard.writeText(typeof text === 'string' ? text : text()).catch((error) => Promise.reject(new Refusal(error.message, 0)))
  show('check', t('copied'))
  setTimeout(show, 1500, 'copy', t('copy'))
}, { kind: 'ghost', small: true, title: t('copy'), ariaLabel: t('copy'), version: text })
