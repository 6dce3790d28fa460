// Outcomes as stacked bars, above the queue's depth. They share the time axis, but each has its own scale.
import { locale } from '../language.js'
import { el, number, svg } from '../ui.js'
import t from './overview.strings.js'

/** @typedef {{at: string, pending: number, completed: number, failed: number, cancelled: number}} Point */

/** From the baseline up: failures sit on it, so that they compare by eye and not by colour alone. */
const outcomes = /** @type {const} */ (['failed', 'cancelled', 'completed'])

/** @param {string} time */
const clockTime = (time) => new Date(time).toLocaleTimeString(locale, { hour: 'numeric', minute: '2-digit' })

/** @param {Point} point */
const ended = (point) => point.completed + point.failed + point.cancelled

/** @param {Point[]} series */
export function activityChart(series) {
  /** @param {typeof outcomes[number]} name */
  const total = (name) => series.reduce((sum, point) => sum + point[name], 0)
  const totals = { completed: total('completed'), failed: total('failed'), cancelled: total('cancelled') }
  const busiest = Math.max(...series.map(ended))
  const deepest = Math.max(...series.map((point) => point.pending))
  if (busiest + deepest === 0) return el('p', { className: 'quiet' }, t('quiet'))
  const ticks = series.filter((_, i) => (i * 4) % series.length < 4) // where each quarter starts

  return el('figure', { className: 'chart' },
    el('figcaption', { className: 'row small' },
      outcomes.toReversed().map((name) => legend(name, t(name), totals[name])),
      legend('queue', t('deepest'), deepest)),
    plot('outcomes', t('outcomesSummary', totals), series, busiest, series.map((point, i) => bar(point, i, busiest))),
    plot('queue', t('queueSummary', { n: deepest }), series, deepest,
      svg('path', { class: 'chart-queue', d: `M0 1${series.map((point, i) => `V${1 - point.pending / (deepest || 1)}H${i + 1}`).join('')}V1` })),
    el('div', { className: 'chart-times quiet', ariaHidden: 'true' }, ticks.map((point) => el('span', {}, clockTime(point.at)))))
}

/** @param {string} name @param {string} label @param {number} value */
const legend = (name, label, value) =>
  el('span', { className: `chart-legend chart-${name}` }, el('span', { className: 'quiet' }, label), el('strong', {}, number(value)))

/** A point is 1 wide, and the plot 1 high. @param {string} name @param {string} summary @param {Point[]} series @param {number} top @param {import('../ui.js').Child} marks */
const plot = (name, summary, series, top, marks) => el('div', { className: `chart-plot chart-plot-${name}` },
  el('span', { className: 'quiet', ariaHidden: 'true' }, top > 0 && number(top)),
  svg('svg', { viewBox: `0 0 ${series.length} 1`, preserveAspectRatio: 'none', role: 'img', 'aria-label': summary },
    marks,
    series.map((point, x) => svg('rect', { class: 'chart-hover', x, width: 1, height: 1 }, svg('title', {}, t('point', { ...point, at: clockTime(point.at) }))))))

/** @param {Point} point @param {number} i @param {number} top */
function bar(point, i, top) {
  let y = 1
  return svg('g', {}, outcomes.filter((name) => point[name] > 0).map((name) => {
    const height = point[name] / top
    y -= height
    return svg('rect', { class: `chart-${name}`, x: i + 0.15, y, width: 0.7, height })
  }))
}
