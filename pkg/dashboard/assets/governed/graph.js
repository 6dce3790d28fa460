// A task's steps from top to bottom, each below all that it waits for.
import { el, path, svg, toneOf } from '../ui.js'
import t from './governed.strings.js'
import { commonStatus, stepState } from './model.js'

/** @typedef {import('./model.js').Step} Step */

const box = { width: 164, height: 48 }
const gap = { x: 12, y: 24 }
/** How far beside the steps a line runs that has to pass some. */
const detour = 14

/**
 * Returns the steps in rows, and the lines between them. A line that others imply is left out.
 * @param {Step[]} steps
 */
function arrange(steps) {
  /** @type {Map<string, {row: number, above: Set<string>}>} */
  const places = new Map()
  /** @param {string} id @returns {{row: number, above: Set<string>}} */
  function place(id) {
    const known = places.get(id)
    if (known) return known
    const needs = steps.find((step) => step.id === id)?.depends_on ?? []
    const found = { row: Math.max(-1, ...needs.map((need) => place(need).row)) + 1, above: new Set(needs.flatMap((need) => [need, ...place(need).above])) }
    places.set(id, found)
    return found
  }
  const rows = Array.from(new Set(steps.map(({ id }) => place(id).row)), (_, row) => steps.filter(({ id }) => place(id).row === row))
  const lines = steps.flatMap(({ id, depends_on: needs = [] }) =>
    needs.filter((need) => !needs.some((other) => place(other).above.has(need))).map((need) => ({ from: need, to: id })))
  return { rows, lines }
}

/** The lines are SVG, and the steps are ordinary links laid over it. @param {import('../ui.js').App} app @param {Step[]} steps */
export function stepGraph(app, steps) {
  const { rows, lines } = arrange(steps)
  const span = (/** @type {number} */ count) => count * (box.width + gap.x) - gap.x
  const width = span(Math.max(...rows.map((row) => row.length))) + 2 * detour
  const height = rows.length * (box.height + gap.y) - gap.y
  const corners = new Map(rows.flatMap((row, y) => row.map((step, x) =>
    [step.id, { x: (width - span(row.length)) / 2 + x * (box.width + gap.x), y: y * (box.height + gap.y) }])))
  const corner = (/** @type {string} */ id) => corners.get(id) ?? { x: 0, y: 0 }

  /** @param {{from: string, to: string}} line */
  function route({ from, to }) {
    const [x1, y1] = [corner(from).x + box.width / 2, corner(from).y + box.height]
    const [x2, y2] = [corner(to).x + box.width / 2, corner(to).y]
    const half = gap.y / 2
    const side = x1 < width / 2 ? detour / 2 : width - detour / 2
    return y2 - y1 === gap.y ? `M${x1} ${y1}v${half}H${x2}V${y2}` : `M${x1} ${y1}v${half / 2}H${side}V${y2 - half / 2}H${x2}V${y2}`
  }

  return el('div', { className: 'governed-graph', tabIndex: 0, role: 'group', ariaLabel: t('graph') },
    el('div', { css: { width: `${width}px`, height: `${height}px`, '--least': `${width * 0.8}px` } },
      svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' }, lines.map((line) => svg('path', { d: route(line) }))),
      rows.flat().map((step) => stepBox(app, step, {
        left: `${(100 * corner(step.id).x) / width}%`, top: `${corner(step.id).y}px`, width: `${(100 * box.width) / width}%`, height: `${box.height}px`,
      }))))
}

/** @param {import('../ui.js').App} app @param {Step} step @param {Record<string, string>} css */
function stepBox(app, step, css) {
  const content = [
    el('strong', { className: 'truncate' }, step.write_scope.length > 0 ? step.id : t.of('role_', step.role)),
    el('span', { className: 'truncate small tinted' }, stepState(step), step.attempt > 1 && ` · ${t('attempt', { n: step.attempt })}`),
  ]
  const after = step.depends_on?.length ? `\n${t('after', { steps: step.depends_on.join(', ') })}` : ''
  const properties = { key: step.id, className: `governed-step tone-${toneOf(commonStatus(step.status))}`, title: `${step.id}: ${t.of('role_', step.role)}${after}`, css }
  return step.dispatch_id ? app.link(path`dispatches/${step.dispatch_id}`, content, properties) : el('div', properties, content)
}
