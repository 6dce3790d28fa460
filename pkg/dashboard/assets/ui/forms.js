import { el } from '../dom.js'
import { messageOf, Refusal } from '../refusal.js'
import { icon } from './icons.js'

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {import('../dom.js').Extras} Extras */

/**
 * Runs work unless the element is still busy with the last. Unlike disabling it, this leaves the focus where it is.
 * @param {Element} element @param {() => unknown} work @param {(error: unknown) => void} failed
 */
async function whileBusy(element, work, failed) {
  if (element.ariaBusy) return
  element.ariaBusy = 'true'
  try {
    await work()
  } catch (error) {
    if (!(error instanceof Refusal)) reportError(error)
    failed(error)
  }
  element.ariaBusy = null
}

/**
 * It is busy while action runs, and a failure becomes a toast. With no action, it submits its form.
 * @param {Child} label
 * @param {((event: MouseEvent) => unknown) | null} action
 * @param {{kind?: 'primary' | 'danger' | 'ghost', small?: boolean, icon?: import('./icons.js').Icon} & Partial<HTMLButtonElement> & Extras} [options]
 */
export const button = (label, action, { kind, small, icon: name, ...properties } = {}) => el('button', {
  key: typeof label === 'string' ? label : undefined, // a redraw must not turn the focused button into another
  type: action ? 'button' : 'submit',
  className: ['button', kind, small && 'small'].filter(Boolean).join(' '),
  onclick(event) {
    const self = /** @type {Element} */ (event.currentTarget)
    const frame = self.closest('.agora')
    if (action) void whileBusy(self, () => action(event), (detail) => frame?.dispatchEvent(new CustomEvent('failure', { detail })))
  },
  ...properties,
}, name && icon(name), label)

/**
 * A form that is busy while submit runs, and shows its failure. values has the controls by name, and the name and
 * value of the button that was pressed; data is for names that repeat. Ctrl+Enter presses the button, if there is only one.
 * @param {{submit: (values: Record<string, string>, form: HTMLFormElement, data: FormData) => unknown, actions: Child, key?: string}} options
 * @param {Child[]} children
 */
export const form = ({ submit, actions, key }, ...children) => el('form', {
  className: 'form',
  key,
  onkeydown(event) {
    const self = /** @type {HTMLFormElement} */ (event.currentTarget)
    const [only, other] = self.querySelectorAll('button[type=submit]')
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && only instanceof HTMLElement && !other) only.click()
  },
  onsubmit(event) {
    event.preventDefault()
    const self = /** @type {HTMLFormElement} */ (event.currentTarget)
    const alert = self.querySelector('.form-error')
    const data = new FormData(self, event.submitter)
    alert?.replaceChildren()
    void whileBusy(self, () => submit(/** @type {Record<string, string>} */ (Object.fromEntries(data)), self, data), (error) => {
      alert?.replaceChildren(messageOf(error))
      const culprit = error instanceof Refusal && self.elements.namedItem(error.field ?? '')
      if (culprit instanceof HTMLElement) culprit.focus()
    })
  },
}, children,
el('p', { className: 'form-error notice tone-bad', role: 'alert', key: 'error', version: 0 }),
el('div', { className: 'row form-actions', key: 'actions' }, actions))

/** @param {string} label @param {Child} control @param {Child} [hint] */
export const field = (label, control, hint) => el('label', { className: 'field', key: label },
  el('span', { className: 'field-label' }, label), control, hint && el('span', { className: 'quiet small' }, hint))

/** A browser refuses a form in silence if the bad field is folded away. @param {Event} event */
const unfold = ({ target }) => /** @type {Element} */ (target).closest('details')?.setAttribute('open', '')

/** @param {string} name @param {Partial<HTMLInputElement>} [properties] */
export const input = (name, properties) => el('input', { name, autocomplete: 'off', oninvalid: unfold, ...properties })

/** It grows with its text. @param {string} name @param {Partial<HTMLTextAreaElement>} [properties] */
export const textarea = (name, properties) => el('textarea', { name, css: { '--rows': properties?.rows ?? 3 }, ...properties })

/**
 * Pairs values with their labels, for select() and tabs().
 * @param {string[]} values @param {(value: string) => string} [label] by default, the value itself
 * @returns {[value: string, label: string][]}
 */
export const choices = (values, label = String) => values.map((value) => [value, label(value)])

/** @param {string} name @param {[value: string, label: string][]} offered @param {Partial<HTMLSelectElement>} [properties] */
export const select = (name, offered, properties) =>
  el('select', { name, ...properties }, offered.map(([value, label]) => el('option', { value, key: value }, label)))

/** With the type "radio", it is one. @param {string} name @param {Child} label @param {Partial<HTMLInputElement>} [properties] */
export const checkbox = (name, label, properties) => el('label', { className: 'checkbox', key: `${name} ${properties?.value}` },
  el('input', { type: 'checkbox', name, ...properties }), el('span', {}, label))
