// The requirement, the contract, the design and the plan, each with the hash that names its version.
import { card, disclosure, el, facts, notice, principal, status } from '../ui.js'
import { markdown } from '../markdown.js'
import { readable, visible } from '../text.js'
import { bullets } from './evidence.js'
import t from './governed.strings.js'
import { shortHash } from './model.js'

/** @typedef {import('./model.js').Task} Task */
/** @typedef {import('../ui.js').Child} Child */

/** @param {Task} task */
export const inputsCard = ({ requirement, contract, design, plan }) => card({ title: t('inputs') },
  input(t('requirement'), requirement.id,
    el('p', { className: 'prose' }, readable(requirement.text)),
    facts(requirement.criteria.map(({ id, text }) => [id, readable(text)]))),
  contract && input(t('contract'), contract.id,
    el('h3', {}, readable(contract.name)),
    contract.operations.map((operation) => el('div', { className: 'stack tight' },
      el('pre', {}, visible(operation.signature)),
      facts([
        [t('behavior'), readable(operation.behavior)],
        [t('errors'), operation.errors && bullets(operation.errors)],
        [t('covers'), operation.covers?.join(', ')],
      ]))),
    contract.non_goals && facts([[t('nonGoals'), bullets(contract.non_goals)]])),
  design && input(t('design'), design.id, designOf(design)),
  plan && input(t('plan'), plan.id,
    facts(plan.cases.map((each) => [each.id, [el('span', { className: 'mono' }, visible(each.test)), ` · ${each.covers.join(', ')} · ${t.of('', each.type)}`]]))))

/** @param {string} name @param {string} id @param {Child[]} children */
const input = (name, id, ...children) =>
  el('div', { key: id }, disclosure(el('span', { className: 'row' }, name, shortHash(id)), el('code', { className: 'quiet' }, id), children))

/** @param {NonNullable<Task['design']>} design */
const designOf = ({ id, decision, inconsistencies, parts }) => [
  decision?.design_id === id && el('p', { key: 'decision' },
    status(decision.decision === 'approved' ? 'approved' : 'waiting', { label: t.of('decision_', decision.decision) }),
    ` ${principal(decision.decided_by)}: `, readable(decision.reason)),
  inconsistencies && notice('bad', bullets(inconsistencies)),
  parts.map((part) => el('div', { className: 'governed-run', key: part.artifact, version: t('design') + id }, disclosure(t.of('part_', part.artifact),
    markdown(part.content),
    facts([
      [t('traces'), bullets(part.traceability.map(({ criteria, where }) => `${criteria}: ${where}`))],
      [t('openIssues'), part.unresolved_issues && bullets(part.unresolved_issues.map(({ issue, reason }) => `${issue} (${reason})`))],
    ])))),
]
