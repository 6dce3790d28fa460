import { postOnce } from '../once.js'
import { everyPage } from '../paging.js'
import words from '../runs/runs.strings.js'
import { badge, button, card, checkbox, choices, disclosure, el, empty, field, form, input, messageOf, pageHeader, path, Refusal, select, status, target, textarea } from '../ui.js'
import t from './run-new.strings.js'

/** @typedef {{runtime_target_ref: string, presence: string, diagnostic: boolean, workspaces: string[]}} Agent */

const modes = ['council', 'debate', 'review', 'fanout', 'single']
const judgedModes = ['council', 'debate', 'review']
const defaultTaskType = 'general'

/** The budget's fields, each with what it is when left empty. */
const limits = () => Object.entries({
  max_wall_clock_seconds: '1800', max_agents: t('ticked'), max_dispatches: t('enough'),
  max_tokens: words('noLimit'), max_tool_calls: words('noLimit'), max_cost_usd: words('noLimit'),
})

/** @param {FormData} data */
function requestOf(data) {
  const refs = data.getAll('candidates')
  /** @param {string} name */
  const text = (name) => String(data.get(name) ?? '').trim() || undefined
  const set = limits().flatMap(([name]) => (text(`budget.${name}`) ? [[name, Number(text(`budget.${name}`))]] : []))
  return {
    prompt: data.get('prompt'),
    mode: data.get('mode'),
    candidates: refs.map((ref) => ({ runtime_target_ref: ref })),
    verifier_target_ref: text('verifier_target_ref'),
    task_type: text('task_type'),
    workspace_alias: text('workspace_alias'),
    budget: { max_agents: Math.max(refs.length, 2), ...Object.fromEntries(set) },
  }
}

/** @param {import('../ui.js').App} app */
export default function newRunPage(app) {
  let entered = new FormData()
  /** @type {{name: string, message: string} | undefined} */
  let refused
  const post = postOnce(app)

  /** @param {HTMLFormElement} self @param {FormData} data */
  async function send(self, data) {
    const request = requestOf(data)
    try {
      if (request.candidates.length === 0) throw new Refusal(t('tickOne'), 400, { field: 'candidates' })
      const run = await post('coordination-runs', request)
      if (!app.signal.aborted) app.go(path`runs/${run.id}`)
    } catch (error) {
      const name = (error instanceof Refusal && error.field?.replace(/^candidates\..*/, 'candidates')) || ''
      const control = self.querySelector(`[name="${CSS.escape(name)}"]`)
      if (!(control instanceof HTMLElement && error instanceof Refusal)) throw error
      refused = { name, message: messageOf(error.message.replace(`${error.field} `, '')) }
      page.redraw()
      control.closest('details')?.setAttribute('open', '')
      control.focus()
    }
  }

  /** @param {string} name */
  const problem = (name) => refused?.name === name && el('span', { className: 'tinted tone-bad small', role: 'alert' }, refused.message)

  /** @param {string} label @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control @param {string} [hint] */
  function checked(label, control, hint) {
    if (refused?.name === control.name) control.ariaInvalid = 'true'
    return field(label, control, problem(control.name) || hint)
  }

  /** @param {Agent[]} agents @param {import('../runs/types.js').Scorecard[]} cards */
  function agentChoice(agents, cards) {
    const taskType = entered.get('task_type') || defaultTaskType
    const scores = new Map(cards.filter((card) => card.task_type === taskType).map((card) => [card.runtime_target_ref, Math.round(card.score)]))
    return el('fieldset', { className: 'stack tight', key: 'agents' },
      el('legend', {}, words('agents')),
      el('div', { className: 'run-choices run-agents' }, agents.map(({ runtime_target_ref: ref, presence, diagnostic }) => checkbox('candidates', [
        target(ref),
        diagnostic && badge(t('diagnostic')),
        el('span', { className: 'quiet small run-score' }, scores.has(ref) ? t('score', { n: scores.get(ref) ?? 0 }) : t('untried')),
        status(presence),
      ], { value: ref }))),
      problem('candidates') || el('span', { className: 'quiet small' }, t('agentsHint')))
  }

  /** @param {Agent[]} agents */
  const options = (agents) => disclosure(t('limits'),
    el('p', { className: 'quiet small' }, t('limitsHint')),
    el('div', { className: 'grid', css: { '--column': '9rem' } },
      limits().map(([name, placeholder]) =>
        checked(t.of('limit_', name), input(`budget.${name}`, { type: 'number', ...(name === 'max_cost_usd' ? { step: 'any' } : { min: '1' }), placeholder }))),
      checked(words('taskType'), input('task_type', { placeholder: defaultTaskType })),
      checked(words('workspace'), select('workspace_alias', [['', t('usual')], ...choices([...new Set(agents.flatMap((agent) => agent.workspaces))].sort())]))))

  const load = () => Promise.all([everyPage(app, 'runtime-targets', 'runtime_targets'), everyPage(app, 'agent-scorecards', 'scorecards')])
  const page = app.live(['nodes'], load, ([agents, cards]) => card({}, agents.length === 0
    ? empty({ icon: 'nodes', title: t('noAgents'), text: t('noAgentsText'), command: 'agora start --agent qwen=acp --agent claude=acp' })
    : form({ submit: (_, self, data) => send(self, data), actions: button(t('start'), null, { kind: 'primary' }) },
      checked(words('prompt'), textarea('prompt', { rows: 4, required: true, placeholder: t('placeholder') })),
      el('fieldset', { className: 'stack tight', key: 'mode' },
        el('legend', {}, words('mode')),
        el('div', { className: 'run-choices run-modes' }, modes.map((mode, i) => checkbox('mode',
          [el('strong', {}, words.of('mode_', mode)), el('span', { className: 'quiet' }, t.of('about_', mode))],
          { type: 'radio', value: mode, defaultChecked: i === 0 })))),
      agentChoice(agents, cards),
      judgedModes.includes(String(entered.get('mode') ?? modes[0])) && checked(t('verifier'),
        select('verifier_target_ref', [['', t('automatic')], ...choices(entered.getAll('candidates').map(String))]), t('verifierHint')),
      options(agents))))

  page.classList.add('readable', 'run-new')
  page.addEventListener('input', ({ target }) => {
    entered = new FormData(/** @type {HTMLInputElement} */ (target).form ?? undefined)
    refused = undefined
    page.redraw()
  })
  return [pageHeader({ title: words('create'), back: app.link('runs', words('runs')) }), page]
}
