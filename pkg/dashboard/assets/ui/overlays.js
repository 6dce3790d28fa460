// What floats above a page: app.toast and app.confirm.
import { el } from '../dom.js'
import { messageOf } from '../refusal.js'
import { button, form } from './forms.js'
import { icon } from './icons.js'
import t from './ui.strings.js'

/** @param {HTMLElement} frame */
export function overlays(frame) {
  const toasts = el('div', { className: 'toasts', role: 'status' })
  frame.append(toasts)
  frame.addEventListener('failure', (event) => toast(/** @type {CustomEvent} */ (event).detail))

  /** A string is good news and passes soon. @param {unknown} news */
  function toast(news) {
    const good = typeof news === 'string'
    /** @type {HTMLElement} */
    const element = el('div', { className: `toast tone-${good ? 'good' : 'bad'}` },
      icon(good ? 'check' : 'alert'),
      el('span', {}, good ? news : messageOf(news)),
      button(icon('close'), () => element.remove(), { kind: 'ghost', small: true, ariaLabel: t('dismiss') }))
    toasts.append(element)
    setTimeout(() => element.remove(), good ? 4000 : 15_000)
  }

  /**
   * Asks before acting, and returns the values of the fields in body, or null if the viewer backs out. With submit,
   * the dialog stays open until that has succeeded, and shows its failure.
   * @param {{title: string, action: string, body?: import('../dom.js').Child, danger?: boolean, submit?: (values: Record<string, string>) => unknown}} question
   * @returns {Promise<Record<string, string> | null>}
   */
  const confirm = ({ title, action, body, danger, submit }) => new Promise((resolve) => {
    /** @type {HTMLDialogElement} */
    const dialog = el('dialog', {
      ariaLabel: title,
      onclose() {
        dialog.remove()
        resolve(null)
      },
    }, form({
      async submit(values) {
        await submit?.(values)
        resolve(values)
        dialog.close()
      },
      actions: [button(t('cancel'), () => dialog.close()), button(action, null, { kind: danger ? 'danger' : 'primary' })],
    }, el('h2', {}, title), typeof body === 'string' ? el('p', {}, body) : body))
    frame.append(dialog)
    dialog.showModal()
  })

  return { toast, confirm, close: () => frame.querySelector('dialog')?.close() }
}
