// Tasks as the server sends them.

/** @typedef {{id: string, name?: string, reject_target?: string, gate?: {type: string, required?: number}}} Stage */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} owner
 * @property {string} title
 * @property {string} description
 * @property {string} type
 * @property {string} priority
 * @property {string | null} project_id
 * @property {{members: {role: string, agentId: string, participant_binding_id?: string}[]}} team
 * @property {{stages: Stage[]}} workflow
 * @property {string} state
 * @property {string} current_stage
 * @property {number} visit
 * @property {string} stage_entered_at
 * @property {Record<string, string>} [votes]
 * @property {{admins_only: boolean, people: string[], caller: boolean}} [deciders] set while it waits for a person
 * @property {string} [due_at]
 * @property {string | null} error_detail
 * @property {string} created_at
 * @property {string} updated_at
 * @property {string} [next_cursor]
 */

/**
 * @typedef {object} FlowEntry
 * @property {number} id
 * @property {string} task_id
 * @property {string} [task_title]
 * @property {string} event
 * @property {string} stage_id
 * @property {number} visit
 * @property {string} detail
 * @property {string} actor
 * @property {string} created_at
 */

/** @param {Task} task @returns {Stage} the one that it is in, or ended in */
export const stageOf = (task) => task.workflow.stages.find(({ id }) => id === task.current_stage) ?? { id: task.current_stage }

/** @param {Stage} stage */
export const stageName = (stage) => stage.name || stage.id

/** @param {Stage} stage */
export const gateOf = (stage) => stage.gate?.type ?? 'command'

/** @param {Task} task */
export const awaitsPerson = (task) => Boolean(task.deciders)

/** @param {Task} task */
export const hasEnded = (task) => task.state === 'done' || task.state === 'cancelled'
