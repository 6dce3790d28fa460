import { el } from '../dom.js'
import t from './ui.strings.js'

/** @typedef {'neutral' | 'info' | 'good' | 'warn' | 'bad'} Tone */
/** @typedef {import('../dom.js').Child} Child */

/** @type {[Tone, string[]][]} */
const tones = [
  ['info', ['claimed', 'running', 'active']],
  ['good', ['completed', 'done', 'allowed', 'approved', 'answered', 'merged', 'delivered', 'online']],
  ['warn', ['open', 'waiting', 'blocked', 'proposed', 'partial']],
  ['bad', ['failed', 'denied', 'rejected']],
]

/** @param {string} name of a status */
export const toneOf = (name) => tones.find(([, names]) => names.includes(name))?.[0] ?? 'neutral'

/** A tag. @param {Child} content @param {Tone} [tone] */
export const badge = (content, tone = 'neutral') => el('span', { className: `badge tone-${tone}` }, content)

/**
 * The status of anything, as the server spells it. Its words are in ui.strings.js.
 * @param {string} name @param {{label?: string, tone?: Tone}} [instead]
 */
export const status = (name, { label = t.of('status_', name), tone = toneOf(name) } = {}) =>
  el('span', { className: `badge status tone-${tone}` }, label)

/**
 * A bar that is filled by value out of max. The label is for screen readers; text is shown beside the bar.
 * @param {{label: string, value: number, max: number, text?: Child, tone?: Tone}} options
 */
export function meter({ label, value, max, text, tone = 'info' }) {
  const shown = Math.min(value, max)
  return el('span', { className: `meter tone-${tone}` },
    el('span', {
      className: 'meter-bar', role: 'meter', ariaLabel: label, ariaValueMin: '0', ariaValueMax: String(max), ariaValueNow: String(shown),
      css: { '--share': max > 0 ? shown / max : 0 },
    }),
    text && el('span', { className: 'quiet nowrap' }, text))
}

/** A large figure. Several go in an element of the class "stats". @param {string} label @param {Child} value @param {Child} [detail] */
export const stat = (label, value, detail) => el('div', { className: 'stat' },
  el('div', { className: 'quiet' }, label), el('div', { className: 'stat-value' }, value), detail && el('div', { className: 'quiet small' }, detail))
