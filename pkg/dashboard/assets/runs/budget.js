import { card, duration, el, elapsed, meter, money, number } from '../ui.js'
import t from './runs.strings.js'

/** @typedef {import('./types.js').Run} Run */

/**
 * @param {string} label @param {number | null} used @param {number | null} limit @param {(n: number) => string} spell
 * @param {{text?: import('../ui.js').Child, passed?: boolean}} [options]
 */
function line(label, used, limit, spell, { text = used === null ? t('unknown') : spell(used), passed } = {}) {
  return el('div', { key: label, className: 'run-limit' },
    el('div', { className: 'row spread' },
      el('span', {}, label),
      el('span', {}, text, el('span', { className: 'quiet' }, ` / ${limit === null ? t('noLimit') : spell(limit)}`))),
    used !== null && limit !== null && meter({ label, value: used, max: limit, tone: passed ? 'bad' : 'info' }))
}

/** What a run has used of each limit. A figure that only some members reported is a lower bound. @param {Run} run */
export function budget({ budget, members, usage, known_usage: known, stop_code: stop, created_at: start, completed_at: end }) {
  /** @param {string} label @param {keyof typeof usage} figure @param {number | null} limit @param {typeof money} spell @param {string} code */
  const reported = (label, figure, limit, spell, code) => line(label, known[figure], limit, spell, {
    text: known[figure] !== null && usage[figure] === null ? t('atLeast', { amount: spell(known[figure]) }) : undefined,
    passed: stop === code,
  })
  return card({ title: t('budget') },
    line(t('time'), (end ? Date.parse(end) : Date.now()) - Date.parse(start), budget.max_wall_clock_seconds * 1000, duration,
      { text: elapsed(start, end), passed: stop === 'deadline' }),
    line(t('agents'), new Set(members.map((member) => member.runtime_target_ref)).size, budget.max_agents, number),
    line(t('dispatches'), members.length, budget.max_dispatches, number),
    reported(t('tokens'), 'total_tokens', budget.max_tokens, number, 'max_tokens'),
    reported(t('toolCalls'), 'tool_calls', budget.max_tool_calls, number, 'max_tool_calls'),
    reported(t('cost'), 'cost_usd', budget.max_cost_usd, money, 'max_cost'))
}
