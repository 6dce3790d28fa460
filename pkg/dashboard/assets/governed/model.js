// What the server says of a governed task.
import { badge, el, firstLine, status } from '../ui.js'
import ui from '../ui/ui.strings.js'
import t from './governed.strings.js'

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} role
 * @property {string} status
 * @property {number} attempt
 * @property {string[]} write_scope
 * @property {string[]} [depends_on]
 * @property {string[]} [main_changes]
 * @property {string} [dispatch_id]
 * @property {string} [model]
 * @property {string} [waiting]
 * @property {string} [summary]
 * @property {string} [error]
 */

/** @typedef {{id: string, type: string, test: string, covers: string[], new_behavior: boolean, expect?: string, expect_failure?: string}} Case */
/** @typedef {{tree: string, command: string[], outcome: string, exit_code: number | null, output: string, duration_ms: number, sandboxed: boolean}} TestRun */
/** @typedef {{summary: string, blocking_issues: string[], failures?: Record<string, string>, engineering_quality?: Record<string, string>, tree?: string, author?: string}} Findings */
/** @typedef {{id: string, text: string, met: boolean, gap?: string, cases: {case_id: string, passed: boolean, reason?: string}[]}} Coverage */
/** @typedef {{artifact: string, content: string, traceability: {criteria: string, where: string}[], unresolved_issues?: {issue: string, reason: string}[]}} Part */
/** @typedef {{name: string, signature: string, behavior: string, errors?: string[], covers?: string[]}} Operation */

/**
 * @typedef {object} Task
 * @property {string} task_id
 * @property {string} [name]
 * @property {string} operation_id
 * @property {string} owner
 * @property {string} node_id
 * @property {string} root
 * @property {string} project_id
 * @property {string} mode
 * @property {string} status
 * @property {{kind: string, text: string} | null} due
 * @property {string[]} blockers
 * @property {string[]} [notices]
 * @property {Step[]} nodes
 * @property {import('../approvals/consent.js').Consent | null} consent
 * @property {{id: string, text: string, criteria: {id: string, text: string}[]}} requirement
 * @property {{id: string, name: string, operations: Operation[], non_goals?: string[]} | null} contract
 * @property {{id: string, parts: Part[], inconsistencies?: string[], decision: {design_id: string, decision: string, reason: string, decided_by: string} | null} | null} design
 * @property {{id: string, cases: Case[]} | null} plan
 * @property {{tree: string, plan_id: string, reused?: boolean, runs: {case_id: string, merged: TestRun, on_base?: TestRun}[], findings: Findings | null} | null} verification
 * @property {Findings | null} review
 * @property {Coverage[]} coverage
 * @property {string} [base]
 * @property {string} [branch]
 * @property {string} [proposal_id]
 * @property {string} created_at
 * @property {string} updated_at
 */

/** @param {Task} task */
export const titleOf = (task) => task.name || firstLine(task.requirement.text)

/** The name that the shared badges have for a status. @param {string} name */
export const commonStatus = (name) => (name === 'in_progress' ? 'running' : name)

/** A pending step is in no queue yet. @param {Step} step */
export const stepState = (step) => (step.status === 'pending' ? t('notStarted') : ui.of('status_', commonStatus(step.status)))

/** @param {Task} task */
export const taskStatus = (task) => (task.due ? status('waiting', { label: t.of('due_', task.due.kind) }) : status(commonStatus(task.status)))

/** @param {string} mode */
export const modeBadge = (mode) => badge(t.of('mode_', mode), mode === 'high_risk_task' ? 'warn' : 'neutral')

/** The start of a hash, with or without its kind before it. @param {string} id */
export const shortHash = (id) => el('span', { className: 'mono nowrap', title: id }, id.replace(/^[a-z]+-/, '').slice(0, 12))
