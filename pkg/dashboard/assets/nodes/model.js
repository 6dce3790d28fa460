// Nodes as the server sends them.
import { meter } from '../ui.js'
import t from './nodes.strings.js'

/**
 * @typedef {object} Node
 * @property {string} node_id
 * @property {string} presence
 * @property {string} plugin_version
 * @property {{agent_ref: string, display_name: string | null, model: string | null, roles: string[], capabilities: string[], features?: string[], diagnostic?: boolean}[]} agents
 * @property {{provider: string, bot_ref: string, display_name: string | null, agent_ref: string | null, connected: boolean}[]} bots
 * @property {{max_concurrent: number, active: number}} capacity
 * @property {string[]} [workspaces]
 * @property {string[]} [exclusive_workspaces]
 * @property {string} registered_at
 * @property {string} last_seen_at
 */

/** @param {Node} node */
export const capacity = ({ capacity: { active, max_concurrent: max } }) =>
  meter({ label: t('capacity'), value: active, max, text: t('busy', { active, max }), tone: active >= max ? 'warn' : 'info' })
