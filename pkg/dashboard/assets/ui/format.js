// Times, numbers and names in the viewer's language. What is unknown is shown as a dash, never as zero.
import { el } from '../dom.js'
import { locale } from '../language.js'
import t from './ui.strings.js'

export const none = '–'

/** @typedef {number | null | undefined} Amount */
/** @typedef {string | null | undefined} Time in RFC 3339 */

/** @param {Amount} n @param {Intl.NumberFormatOptions} [options] */
export const number = (n, options) => n?.toLocaleString(locale, { notation: n >= 1e5 ? 'compact' : 'standard', ...options }) ?? none

/** @param {Amount} share from 0 to 1 */
export const percent = (share) => number(share, { style: 'percent' })

/** @param {Amount} dollars */
export const money = (dollars) => number(dollars, { style: 'currency', currency: 'USD', currencyDisplay: 'narrowSymbol', maximumFractionDigits: dollars && dollars < 0.1 ? 4 : 2 })

const units = /** @type {const} */ ([['day', 86_400_000], ['hour', 3_600_000], ['minute', 60_000], ['second', 1000], ['millisecond', 1]])

/** Such as "3m 20s". @param {Amount} ms */
export function duration(ms) {
  if (ms == null || Number.isNaN(ms)) return none
  const at = units.findIndex(([, size]) => ms >= size)
  const [[unit, size] = units[3], smaller] = at < 0 ? [] : units.slice(at, Math.max(at + 1, 4))
  /** @param {number} n @param {string} unit */
  const spell = (n, unit) => number(Math.floor(n), { style: 'unit', unit, unitDisplay: 'narrow' })
  const rest = smaller && ms % size >= smaller[1] ? ` ${spell((ms % size) / smaller[1], smaller[0])}` : ''
  return spell(Math.max(ms, 0) / size, unit) + rest
}

/** @param {Time} time */
export const dateTime = (time) => (time ? new Date(time).toLocaleString(locale, { dateStyle: 'medium', timeStyle: 'medium' }) : none)

/** @type {Record<string, (ms: number) => string>} by class, given the time since */
const clocks = {
  ago(ms) {
    const [unit, size] = units.find(([, size]) => Math.abs(ms) >= size) ?? units[4]
    return Math.abs(ms) < 5000 ? t('now') : new Intl.RelativeTimeFormat(locale, { style: 'narrow' }).format(-Math.trunc(ms / size), /** @type {'day'} */ (unit))
  },
  elapsed: (ms) => duration(ms - (ms % 1000)),
}

/** @param {string} className @param {string} time */
const clock = (className, time) => el('time', { className, dateTime: time, title: dateTime(time) }, clocks[className]?.(Date.now() - Date.parse(time)))

/** Such as "5m ago" or "in 2h". It keeps itself up to date. @param {Time} time */
export const ago = (time) => (time ? clock('ago', time) : none)

/** The time from start to end; without an end, it counts on. @param {Time} start @param {Time} [end] */
export const elapsed = (start, end) => (!start ? none : end ? duration(Date.parse(end) - Date.parse(start)) : clock('elapsed', start))

/** Brings the times in root up to date. @param {Element} root */
export function tick(root) {
  for (const time of root.querySelectorAll('time')) {
    const text = clocks[time.className]?.(Date.now() - Date.parse(time.dateTime))
    if (text && time.firstChild && text !== time.textContent) time.firstChild.nodeValue = text
  }
}

/** Cuts a text to so many characters, and never inside one. @param {string} text @param {number} most */
export function clip(text, most) {
  const characters = [...text.slice(0, 2 * most + 2)]
  return characters.length > most ? `${characters.slice(0, most).join('')}…` : text
}

/** The start of a text, to name it by. @param {string} text */
export const firstLine = (text, most = 100) => clip(text.trim().split(/\r?\n/, 1)[0] ?? '', most)

/** The start of an id's UUID, which the CLI also accepts. Any other id is shown whole. @param {string} id */
export const shortID = (id) => el('span', { className: 'mono nowrap', title: id }, id.length > 16 ? id.replace(/^[a-z]+-(?=[0-9a-f]{8})/, '').slice(0, 8) : id)

/** Shows "dsh:laptop:coder" as "coder @laptop". @param {string} ref */
export function target(ref) {
  const [, node, agent] = ref.match(/^dsh:([^:]+):(.+)$/) ?? []
  return el('span', { title: ref }, agent ? [agent, el('span', { className: 'quiet' }, ` @${node}`)] : ref)
}

/** Shows "user:admin" as "admin". A token keeps its prefix, so that it cannot pass for a person. @param {string | null | undefined} name */
export const principal = (name) => name?.replace(/^user:/, '') || none
