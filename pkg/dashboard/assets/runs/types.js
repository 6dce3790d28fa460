// What the pages read of pkg/agora's runs and scorecards.

/** @typedef {{total_tokens: number | null, tool_calls: number | null, cost_usd: number | null}} Usage */

/**
 * @typedef {object} Member
 * @property {string} id
 * @property {string} dispatch_id
 * @property {string} runtime_target_ref
 * @property {string} role
 * @property {number} round
 * @property {string} status
 * @property {number} attempt
 * @property {number} selection_score
 * @property {string[]} selection_reason
 * @property {boolean} [self_review]
 * @property {any} result_envelope
 * @property {string | null} error
 * @property {string} created_at
 * @property {string | null} started_at
 * @property {string | null} completed_at
 */

/** @typedef {{member_id: string, statement: string, evidence_ids: string[]}} Position */
/** @typedef {{id: string, kind: string, positions: Position[], detail: string, resolved: boolean, resolution?: string}} Conflict */

/**
 * @typedef {object} Synthesis
 * @property {string} answer
 * @property {string[]} agreements
 * @property {Conflict[]} conflicts
 * @property {number} [omitted_conflicts]
 * @property {boolean} verified
 * @property {string} [unverified_reason]
 * @property {number} information_gain
 * @property {any} result_envelope
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} owner
 * @property {string} prompt
 * @property {string} mode
 * @property {string} status
 * @property {string} task_type
 * @property {string | null} task_id
 * @property {string} [workspace_alias]
 * @property {{max_agents: number, max_dispatches: number, max_wall_clock_seconds: number, max_tokens: number | null,
 *   max_tool_calls: number | null, max_cost_usd: number | null}} budget
 * @property {Usage} usage
 * @property {Usage} known_usage
 * @property {Member[]} members
 * @property {Synthesis | null} synthesis
 * @property {string} [stop_code]
 * @property {string | null} stop_reason
 * @property {string} created_at
 * @property {string | null} completed_at
 */

/**
 * @typedef {{runtime_target_ref: string, task_type: string, score: number, updated_at: string,
 *   score_parts: {field: Figure, points: number, max_points: number}[]} & Record<Figure, number | null>} Scorecard
 * @typedef {'score' | 'observations' | 'success_rate' | 'failure_rate' | 'timeout_rate' | 'cancellation_rate' | 'retry_rate' | 'median_duration_ms' |
 *   'p95_duration_ms' | 'evidence_yield' | 'verifier_acceptance_rate' | 'agreement_rate' | 'unique_information_rate' |
 *   'environment_drift_rate' | 'total_tokens' | 'total_cost_usd'} Figure
 */

export {}
