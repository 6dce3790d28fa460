// What a task's owner or an admin can do with it.
import { button, el, field, input, path } from '../ui.js'
import { gateOf, stageName, stageOf } from './model.js'
import { stagesPassed } from './stages.js'
import t from './tasks.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {import('./model.js').Task} Task */

/** The buttons for a task that has not ended. @param {App} app @param {Task} task @param {boolean} held by unfinished subtasks */
export function taskControls(app, task, held) {
  /** @param {'pause' | 'unblock' | 'cancel'} change */
  const withReason = (change) => button(t(change), () => app.confirm({
    title: t(change),
    action: t(change),
    danger: change === 'cancel',
    body: [el('p', {}, t(`${change}Text`)), field(t('optional', { label: t('reason') }), input('reason'))],
    submit: ({ reason }) => app.api.post(path`tasks/${task.id}/${change}`, { reason }),
  }), { kind: change === 'cancel' ? 'danger' : undefined })

  const byHand = task.state === 'active' && !held && ['command', 'all_subtasks_done'].includes(gateOf(stageOf(task)))
  return [
    withReason('cancel'),
    task.state === 'paused' ? button(t('resume'), () => app.api.post(path`tasks/${task.id}/resume`), { kind: 'primary' }) : withReason('pause'),
    task.state === 'blocked' && withReason('unblock'),
    byHand && button(t('advance'), () => advance(app, task), { kind: 'primary' }),
  ]
}

/** @param {App} app @param {Task} task */
function advance(app, task) {
  const next = task.workflow.stages[stagesPassed(task) + 1]
  return app.confirm({
    title: t('advanceTitle', { stage: stageName(stageOf(task)) }),
    action: t('advance'),
    body: next ? t('advanceTo', { stage: stageName(next) }) : t('advanceEnds'),
    submit: () => app.api.post(path`tasks/${task.id}/advance`, { visit: task.visit }),
  })
}
