// Each criterion with the runs that decide it, and what the verifier and the reviewer made of them.
import { badge, card, disclosure, duration, el, facts, none, notice, path, status } from '../ui.js'
import { code } from '../markdown.js'
import { commandLine } from '../shellwords.js'
import { readable, visible } from '../text.js'
import t from './governed.strings.js'
import { shortHash } from './model.js'

/** @typedef {import('./model.js').Task} Task */
/** @typedef {import('./model.js').Coverage} Coverage */

/** @param {Task} task */
export function evidenceCard(task) {
  const ran = task.verification !== null
  return card({
    title: t('evidence'),
    flush: true,
    actions: ran && el('span', { className: 'quiet small' }, task.verification?.reused && `${t('reused')} · `, t('tree'), ' ', shortHash(task.verification?.tree ?? '')),
  }, el('table', { className: 'governed-evidence', ariaLabel: t('evidence') },
    el('thead', {}, el('tr', {}, el('th', { scope: 'col' }, t('criterion')), el('th', { scope: 'col' }, t('cases')))),
    el('tbody', {}, task.coverage.map((row) => el('tr', { key: row.id },
      el('th', { scope: 'row' }, el('div', { className: 'stack tight' },
        el('div', { className: 'row' }, el('strong', {}, row.id), verdict(row.met, ran, t('met'), t('unmet'))),
        el('span', { className: 'prose' }, readable(row.text)))),
      el('td', {}, row.cases.length === 0
        ? el('span', { className: 'quiet' }, t('noPlan'))
        : el('div', { className: 'stack tight' }, row.cases.map((each) => caseEvidence(task, each)))))))))
}

/** @param {boolean} good @param {boolean} ran @param {string} yes @param {string} no */
const verdict = (good, ran, yes, no) => (good ? status('completed', { label: yes }) : ran ? status('failed', { label: no }) : status('pending', { label: t('notRun') }))

/** @param {Task} task @param {Coverage['cases'][number]} judged */
function caseEvidence({ plan, verification }, { case_id: id, passed, reason }) {
  const planned = plan?.cases.find((each) => each.id === id)
  const run = verification?.runs.find((each) => each.case_id === id)
  const cause = verification?.findings?.failures?.[id]
  return el('div', { className: 'stack tight', key: id },
    disclosure(
      el('span', { className: 'row' },
        verdict(passed, !!run, t('counts'), t('noPass')),
        el('span', { className: 'mono' }, visible(planned?.test ?? id)),
        planned?.type === 'falsification' && badge(t('falsification'))),
      facts([
        ['ID', id],
        [t('expects'), planned?.expect && readable(planned.expect)],
        [t('catches'), planned?.expect_failure && readable(planned.expect_failure)],
        [t('behavior'), t(planned?.new_behavior ? 'isNew' : 'isOld')],
      ]),
      run && testRun(t('withChange'), run.merged),
      run?.on_base && testRun(t('onBase'), run.on_base)),
    run && reason && el('p', { className: 'small tinted tone-bad' }, `${id} ${reason}`, cause && ` · ${t.of('class_', cause)}`))
}

/** @param {string} title @param {import('./model.js').TestRun} run */
const testRun = (title, run) => el('div', { className: 'governed-run stack tight', key: title },
  el('h3', {}, title),
  el('div', { className: 'governed-figures small' },
    el('strong', {}, t.of('outcome_', run.outcome)),
    el('span', {}, t('exitCode', { code: run.exit_code ?? none })),
    el('span', {}, t('tree'), ' ', shortHash(run.tree)),
    el('span', {}, duration(run.duration_ms)),
    el('span', {}, t(run.sandboxed ? 'sandboxed' : 'unsandboxed'))),
  el('code', {}, visible(commandLine(...run.command))),
  run.output ? code(run.output, t('output')) : el('span', { className: 'quiet' }, t('noOutput')))

/** @param {import('../ui.js').App} app @param {string} title @param {import('./model.js').Findings} findings */
export const findingsCard = (app, title, findings) => card({
  title,
  actions: [
    findings.tree && el('span', { className: 'quiet small' }, t('tree'), ' ', shortHash(findings.tree)),
    findings.author && app.link(path`dispatches/${findings.author}`, t('transcript'), { className: 'small' }),
  ],
},
el('p', { className: 'prose' }, readable(findings.summary)),
findings.blocking_issues.length > 0 && notice('bad', el('div', {}, el('strong', {}, t('blocking')), bullets(findings.blocking_issues))),
findings.engineering_quality && facts(Object.entries(findings.engineering_quality).sort().map(([point, answer]) => [t.of('quality_', point), readable(answer)])))

/** @param {string[]} texts */
export const bullets = (texts) => el('ul', { className: 'governed-bullets' }, texts.map((text) => el('li', { className: 'prose' }, readable(text))))
