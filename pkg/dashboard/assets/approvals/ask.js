// An agent's question or tool call, with the form that settles it.
import { ago, button, checkbox, el, facts, field, form, path, principal, Refusal, shortID, status, target, textarea } from '../ui.js'
import { indent, readable, visible } from '../text.js'
import t from './approvals.strings.js'
import { controls, decidedElsewhere, decider, decisionCard, decisionForm, outcome } from './decision.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {{id: string, text: string, options?: string[], multi_select?: boolean}} Question */
/** @typedef {{tool: string, title?: string, reason?: string, input: string}} ToolCall */

/**
 * @typedef {object} Ask
 * @property {string} id
 * @property {string} dispatch_id
 * @property {string} runtime_target_ref
 * @property {string} owner
 * @property {number} attempt
 * @property {Question[]} [questions]
 * @property {ToolCall} [call]
 * @property {string} status
 * @property {{id: string, selected?: string[], text?: string}[]} [answers]
 * @property {string} [decided_by]
 * @property {boolean} [delegated]
 * @property {string} [comment]
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string | null} decided_at
 */

/** Draws an ask as it stands, open or settled. @param {App} app @param {Ask} asked */
export function ask(app, asked) {
  const { id, call } = asked
  const open = asked.status === 'open'
  return decisionCard({
    key: id,
    icon: call ? 'terminal' : 'question',
    kind: t(call ? 'permission' : 'question'),
    title: app.link(path`approvals/${id}`, call ? visible(call.tool) : t('question')),
    badge: status(asked.status),
    details: [
      [target(asked.runtime_target_ref), ' ', t('for', { owner: principal(asked.owner) })],
      app.link(path`dispatches/${asked.dispatch_id}`, [t('dispatch'), ' ', shortID(asked.dispatch_id)]),
      asked.attempt > 1 && t('attempt', { n: asked.attempt }),
      ago(asked.created_at),
      open && [t('timesOut'), ' ', ago(asked.expires_at)],
    ],
  },
  call ? [exactCall(id, call), open && permit(app, id)] : questions(app, asked),
  !open && outcome(decider(asked.decided_by, asked.delegated && !!call), asked.decided_at, asked.comment))
}

/** @param {string} id @param {ToolCall} call */
function exactCall(id, { title, reason, input }) {
  const said = [title, reason].filter(Boolean).join('\n')
  return el('div', { className: 'stack tight', version: id },
    said && facts([[t('itSays'), el('span', { className: 'prose' }, visible(said))]]),
    el('pre', {}, visible(indent(input))))
}

/** @param {App} app @param {string} id */
function permit(app, id) {
  if (!app.viewer.decide) return decidedElsewhere(app, t('signedInOnly'), path`approvals/${id}`)
  return decisionForm(app, {
    key: id, yes: t('allow'), no: t('deny'), hint: t('oneCall'),
    decide: (yes, comment) => app.api.post(path`asks/${id}/decide`, { verdict: yes ? 'allow' : 'deny', comment }),
  })
}

/** @param {App} app @param {Ask} asked */
function questions(app, asked) {
  const { questions: all = [], answers = [] } = asked
  const open = asked.status === 'open'
  if (open && controls(app, asked.owner)) {
    return form({ key: asked.id, submit: (_, __, data) => reply(app, asked, data), actions: button(t('answer'), null, { kind: 'primary' }) }, all.map(questionFields))
  }
  return [
    all.map(({ id, text, options }) => {
      const answer = answers.find((each) => each.id === id)
      return el('div', { className: 'stack tight' },
        el('p', { className: 'prose' }, readable(text)),
        answer
          ? el('p', { className: 'prose decision-answer' }, readable([...answer.selected ?? [], answer.text].filter(Boolean).join('\n')))
          : options && el('ul', { className: 'decision-options quiet' }, options.map((option) => el('li', {}, readable(option)))))
    }),
    open && el('p', { className: 'quiet' }, t('ownerAnswers', { owner: principal(asked.owner) })),
  ]
}

/** @param {Question} question @param {number} n */
function questionFields({ text, options = [], multi_select: several }, n) {
  /** Own words replace a single choice, which a radio button could not otherwise lose. @param {Event} event */
  const dropChoice = ({ currentTarget }) => {
    for (const radio of /** @type {Element} */ (currentTarget).closest('fieldset')?.querySelectorAll('input') ?? []) radio.checked = false
  }
  return el('fieldset', { className: 'stack tight' },
    el('legend', { className: 'prose' }, readable(text)),
    options.length > 0 && el('div', {}, options.map((option, i) => checkbox(`option-${n}`, readable(option), { type: several ? 'checkbox' : 'radio', value: String(i) }))),
    field(t(options.length ? 'ownWords' : 'yourAnswer'), textarea(`text-${n}`, { rows: 1, oninput: several ? undefined : dropChoice })))
}

/** @param {App} app @param {Ask} asked @param {FormData} data */
function reply(app, { id, dispatch_id, questions: all = [] }, data) {
  const answers = all.map((question, n) => ({
    id: question.id,
    selected: data.getAll(`option-${n}`).map((i) => question.options?.[Number(i)]),
    text: String(data.get(`text-${n}`)).trim(),
  }))
  const blank = answers.findIndex(({ selected, text }) => selected.length === 0 && !text)
  if (blank >= 0) throw new Refusal(t('unanswered'), 400, { field: `text-${blank}` })
  return app.api.post('replies', { dispatch_id, ask_id: id, answers })
}
