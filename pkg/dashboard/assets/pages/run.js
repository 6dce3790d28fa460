import { ask } from '../approvals/ask.js'
import { controls } from '../approvals/decision.js'
import { budget } from '../runs/budget.js'
import { agreements, answer, conflicts } from '../runs/findings.js'
import { folds } from '../runs/folds.js'
import { runReader } from '../runs/read.js'
import t from '../runs/runs.strings.js'
import { runStatus } from '../runs/status.js'
import { timeline } from '../runs/timeline.js'
import { ago, button, card, copyableID, el, facts, field, firstLine, input, messageOf, notice, pageHeader, path, percent, principal, toneOf, withQuery } from '../ui.js'

/** @typedef {import('../runs/types.js').Run} Run */

/** For these codes the store's reason only says again, in English, what the code does. */
const selfExplaining = ['member_failed', 'all_failed', 'deadline', 'max_tokens', 'max_tool_calls', 'max_cost']

/** @param {Run} run */
const stopDetail = ({ stop_code: code, stop_reason: reason }) =>
  !selfExplaining.includes(code ?? '') && reason !== 'cancelled by caller' && messageOf(reason)

/** @param {import('../ui.js').App} app */
export default function runPage(app) {
  const fold = folds(() => page.redraw())
  const page = app.live(['runs', 'dispatches', 'asks'], runReader(app), ({ run, asks }) => {
    const { synthesis } = run
    const findings = synthesis && [answer(run, synthesis, fold), conflicts(run, synthesis, fold), agreements(synthesis, fold)]
    const members = run.members.length > 0 && timeline(app, run, asks, fold)
    return [
      pageHeader({ title: firstLine(run.prompt), back: app.link('runs', t('runs')), badge: runStatus(run), actions: cancelButton(app, run) }),
      firstLine(run.prompt) !== run.prompt.trim() && fold('prompt', t('wholePrompt'), () => el('pre', {}, run.prompt)),
      run.completed_at && run.status !== 'completed' && notice(run.status === 'budget_exhausted' ? 'warn' : toneOf(run.status),
        el('strong', {}, t.of('stop_', run.stop_code ?? '')), ' ', stopDetail(run)),
      el('div', { className: 'split', key: 'split' },
        el('div', { className: 'stack' },
          asks.map((open) => ask(app, open)),
          run.completed_at ? [findings, members] : [members, findings]),
        el('div', { className: 'stack' }, budget(run), details(app, run))),
    ]
  })

  // The bars of members at work grow between changes too.
  app.every(2000, () => page.querySelector('time.elapsed') && page.redraw())
  return page
}

/** @param {import('../ui.js').App} app @param {Run} run */
function cancelButton(app, run) {
  return !run.completed_at && controls(app, run.owner) && button(t('cancel'), () => app.confirm({
    title: t('cancelTitle'),
    action: t('cancel'),
    danger: true,
    body: [el('p', {}, t('cancelText')), field(t('reason'), input('reason'))],
    submit: ({ reason }) => app.api.post(path`coordination-runs/${run.id}/cancel`, { reason }),
  }), { kind: 'danger' })
}

/** @param {import('../ui.js').App} app @param {Run} run */
const details = (app, run) => card({ title: t('details') }, facts([
  [t('mode'), t.of('mode_', run.mode)],
  [t('stopped'), run.stop_code && t.of('stop_', run.stop_code)],
  [t('started'), ago(run.created_at)],
  [t('owner'), principal(run.owner)],
  [t('taskType'), app.link(withQuery('scorecards', { task_type: run.task_type }), run.task_type)],
  [t('task'), run.task_id && app.link(path`tasks/${run.task_id}`, run.task_id)],
  [t('workspace'), run.workspace_alias],
  [t('gain'), run.synthesis?.information_gain ? percent(run.synthesis.information_gain) : null],
  ['ID', copyableID(run.id)],
]))
