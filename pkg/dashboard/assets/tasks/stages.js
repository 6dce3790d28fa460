// Where a task stands.
import { el, icon, status } from '../ui.js'
import { awaitsPerson, gateOf, stageName, stageOf } from './model.js'
import t from './tasks.strings.js'

/** @typedef {import('./model.js').Task} Task */

/** @param {Task} task */
export const taskStatus = (task) => (awaitsPerson(task) ? status('waiting', { label: t('needsPerson') }) : status(task.state))

/** @param {Task} task @returns {number} how many stages lie behind it */
export const stagesPassed = (task) => (task.state === 'done' ? task.workflow.stages.length : task.workflow.stages.indexOf(stageOf(task)))

/** @param {Task} task */
export function stages(task) {
  const passed = stagesPassed(task)
  return el('ol', { className: 'task-stages', ariaLabel: t('stages'), key: 'stages' }, task.workflow.stages.map((stage, i) =>
    el('li', { className: i < passed ? 'passed' : '', ariaCurrent: i === passed ? 'step' : null },
      el('span', { className: 'task-stage' }, i < passed && icon('check'), stageName(stage)),
      el('span', { className: 'quiet small' }, t.of('gate_', gateOf(stage))))))
}
