// What needs the viewer now, and the state of the work and the machines.
import { decisionsFor, decisionTopics } from '../needs.js'
import { ago, card, el, empty, icon, keep, meter, number, pageHeader, path, stat, status, table, tabs, target } from '../ui.js'
import { activityChart } from './overview-chart.js'
import { needsCard } from './overview-needs.js'
import t from './overview.strings.js'

/** @typedef {import('../ui.js').App} App */

/** Time moves the chart on, whether or not anything happens. */
const chartRefreshMs = 60_000
const rows = 6
const shortestMinutes = 30

/** @param {App} app */
export default function overviewPage(app) {
  const needs = needsCard(app)
  const work = app.live(['dispatches'], () => app.api.get('runtime-dispatches', { brief: true, limit: rows }), (list) => workCard(app, list.dispatches))
  const nodes = app.live(['nodes', 'dispatches'], () => app.api.get('runtime-nodes', { limit: rows }), (list) => nodesCard(app, list.nodes))
  const page = app.live([...decisionTopics, 'dispatches', 'nodes', 'runs'],
    async () => {
      const overview = await app.api.get('overview', { step_minutes: app.query.step })
      return { overview, decisions: await decisionsFor(app, overview.needs) }
    },
    ({ overview, decisions }) => [
      pageHeader({
        title: t('title'),
        subtitle: t(decisions ? 'waiting' : 'calm', { n: decisions }),
        actions: app.link('dispatches/new', [icon('plus'), t('send')], { className: 'button primary' }),
      }),
      keep(needs),
      figures(overview),
      card({ title: t('activity'), actions: tabs(app, 'step', t('period'), [['1', t('minutes', { n: shortestMinutes })], ['5', t('hours', { n: 4 })], ['', t('hours', { n: 24 })]]) },
        activityChart(overview.step_minutes === 1 ? overview.series.slice(-shortestMinutes) : overview.series)),
      el('div', { className: 'split' }, keep(work), keep(nodes)),
    ])
  app.every(chartRefreshMs, page.refresh)
  return page
}

/** @param {{counts: Record<'claimed' | 'pending' | 'runs' | 'tasks', number>, capacity: {nodes_online: number, nodes_stale: number, agents: number, bots: number, slots: number, busy: number}}} overview */
const figures = ({ counts, capacity }) => el('div', { className: 'stats', key: 'figures' },
  stat(t('running'), number(counts.claimed), capacity.slots ? slots(capacity.busy, capacity.slots) : t('noSlots')),
  stat(t('queued'), number(counts.pending), t('open', { runs: t('runs', { n: counts.runs }), tasks: t('tasks', { n: counts.tasks }) })),
  stat(t('nodesOnline'), number(capacity.nodes_online), t('offline', { n: capacity.nodes_stale })),
  stat(t('agents'), number(capacity.agents), t('bots', { n: capacity.bots })))

/** @param {number} busy @param {number} n */
const slots = (busy, n) => meter({ label: t('capacity'), value: busy, max: n, text: t('slots', { busy, n }), tone: busy >= n ? 'warn' : 'info' })

/** @param {App} app @param {{id: string, prompt: string, status: string, runtime_target_ref: string, created_at: string}[]} dispatches */
const workCard = (app, dispatches) => card({ title: t('latest'), flush: true, actions: app.link('dispatches', t('allDispatches')) }, table({
  label: t('latest'),
  rows: dispatches,
  key: (dispatch) => dispatch.id,
  columns: [
    { label: t('status'), cell: (dispatch) => status(dispatch.status) },
    { label: t('prompt'), main: true, cell: (dispatch) => app.link(path`dispatches/${dispatch.id}`, dispatch.prompt, { className: 'truncate' }) },
    { label: t('agent'), cell: (dispatch) => target(dispatch.runtime_target_ref) },
    { label: t('sent'), cell: (dispatch) => el('span', { className: 'quiet' }, ago(dispatch.created_at)) },
  ],
  empty: empty({ icon: 'dispatches', title: t('noWork'), command: app.command('agora run "hello"', 'dispatch "hello"') }),
}))

/** @param {App} app @param {import('../nodes/model.js').Node[]} nodes */
const nodesCard = (app, nodes) => card({ title: t('nodes'), flush: true, actions: app.link('nodes', t('allNodes')) },
  nodes.length === 0
    ? empty({ icon: 'nodes', title: t('noNodes'), command: 'agora node --server URL --id NAME' })
    : el('ul', { className: 'overview-list' }, nodes.map((node) => el('li', { key: node.node_id }, app.link(path`nodes/${node.node_id}`, [
      el('span', { className: 'overview-item' },
        el('strong', { className: 'truncate' }, node.node_id),
        el('span', { className: 'quiet small truncate' }, [...node.agents.map((agent) => agent.agent_ref), ...node.bots.map((bot) => t('bot', { provider: bot.provider }))].join(', '))),
      node.presence === 'online' && el('span', { className: 'quiet small nowrap' }, t('slots', { busy: node.capacity.active, n: node.capacity.max_concurrent })),
      status(node.presence),
    ])))))
