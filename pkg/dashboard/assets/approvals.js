// The pages of approvals, which keep themselves up to date.
import { call, home } from './api.js'
import { approvalCard } from './approval.js'
import { alertBox, el } from './dom.js'
import { poll } from './poll.js'

/** @typedef {import('./approval.js').Ask} Ask */

/** How long nothing can be allowed after cards have moved, since a click may have been meant for another. */
const settleMs = 700

/**
 * A column of cards. One that has not changed is left alone, with what was typed in it.
 * @param {Parameters<typeof approvalCard>[1]} options
 */
function cardList(options) {
  const element = el('div', { className: 'cards' })
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map()
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let settling

  /** @param {boolean} disabled */
  function holdAllow(disabled) {
    for (const button of Array.from(element.querySelectorAll('.allow'))) button.toggleAttribute('disabled', disabled)
  }

  /** @param {Ask[]} asks */
  function show(asks) {
    const wanted = new Map(asks.map((ask) => [`${ask.id} ${ask.status}`, ask]))
    const gone = [...cards.keys()].filter((key) => !wanted.has(key))
    if (gone.length === 0 && cards.size === wanted.size) return
    for (const key of gone) {
      cards.get(key)?.remove()
      cards.delete(key)
    }
    for (const [i, [key, ask]] of [...wanted].entries()) {
      if (!cards.has(key)) cards.set(key, element.insertBefore(approvalCard(ask, options), element.children[i] ?? null))
    }
    holdAllow(true)
    clearTimeout(settling)
    settling = setTimeout(holdAllow, settleMs, false)
  }
  return { element, show }
}

/**
 * @param {string} query
 * @returns {Promise<{asks: Ask[], next_cursor: string | null}>}
 */
const permissions = (query) => call(`asks?kind=permission&${query}`)

/** @param {AbortSignal} signal */
export function approvalsPage(signal) {
  const alert = alertBox()
  const note = el('p', { className: 'quiet', role: 'status' })
  const options = { decided: () => refresh() }
  const waiting = cardList(options)
  const settled = cardList({ ...options, folded: true })
  const history = el('section', { hidden: true }, el('h2', {}, 'Decided lately'), settled.element)
  /** @type {string | undefined} */
  let shown

  const refresh = poll(async () => {
    const [open, newest] = await Promise.all([permissions('status=open&limit=50'), permissions('limit=1')])
    if (signal.aborted) return
    const count = `${open.asks.length}${open.next_cursor ? '+' : ''}`
    waiting.show(open.asks.toReversed())
    document.title = open.asks.length ? `(${count}) Agora` : 'Agora'
    note.textContent = open.asks.length
      ? `${count} waiting. A decision covers that one call.`
      : 'Nothing is waiting. When an agent asks to use a tool, it appears here.'

    // Calls can be large, so the history is read only when it may have changed.
    const state = [...open.asks, ...newest.asks].map((ask) => ask.id).join()
    if (state === shown) return
    const past = (await permissions(`limit=${open.asks.length + 20}`)).asks.filter((ask) => ask.status !== 'open')
    settled.show(past)
    history.hidden = past.length === 0
    shown = state
  }, alert, signal)

  return el('div', {}, el('h1', {}, 'Approvals'), note, el('section', { ariaLabel: 'Waiting' }, waiting.element), alert, history)
}

/** @param {string} id as it stands in a URL @param {AbortSignal} signal */
export function approvalPage(id, signal) {
  const alert = alertBox()
  const list = cardList({ decided: () => refresh() })
  let final = false
  const refresh = poll(async () => {
    if (final) return
    /** @type {Ask} */
    const ask = await call(`asks/${id}`)
    list.show([ask])
    final = ask.status !== 'open'
  }, alert, signal)
  return el('div', {}, el('h1', {}, 'Approval'), list.element, alert, el('p', {}, el('a', { href: home.href }, 'All approvals')))
}
