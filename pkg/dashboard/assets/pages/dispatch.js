// One dispatch: how it stands, its live transcript, and what its sender can do about it.
import { ask } from '../approvals/ask.js'
import { controls } from '../approvals/decision.js'
import { aside } from '../dispatches/aside.js'
import t from '../dispatches/dispatches.strings.js'
import { hasEnded, remedyOf, stateBadge, whyItWaits } from '../dispatches/state.js'
import { claims, hasClaims } from '../envelope.js'
import { code, markdown } from '../markdown.js'
import { postOnce } from '../once.js'
import { transcript } from '../transcript.js'
import { button, card, disclosure, el, field, firstLine, form, icon, input, keep, notice, pageHeader, path, textarea, withQuery } from '../ui.js'

/** A lease is renewed without an event, so a running dispatch is read this often. */
const leaseCheckMs = 5000

/** @typedef {import('../ui.js').App} App */

/** @param {App} app */
export default function dispatchPage(app) {
  const post = postOnce(app)
  /** @type {any} */
  let dispatch
  /** @type {HTMLElement | undefined} */
  let log
  /** @type {{target: string, can: boolean} | undefined} */
  let steering

  async function load() {
    if (!dispatch || !hasEnded(dispatch)) dispatch = await app.api.get(path`runtime-dispatches/${app.id}`)
    const d = dispatch
    if (d.status === 'claimed' && steering?.target !== d.runtime_target_ref) steering = { target: d.runtime_target_ref, can: await takesSteers(app, d) }
    const { asks } = d.ask ? await app.api.get('asks', { dispatch: d.id, status: 'open' }) : { asks: [] }
    return { d, asks: /** @type {any[]} */ (asks).toReversed() }
  }

  const view = app.live(['dispatches', 'asks', 'nodes'], load, ({ d, asks }) => {
    log ??= transcript(app, d.id, () => view.refresh())
    const own = controls(app, d.owner)
    return [
      pageHeader({ title: el('span', { className: 'dispatch-title' }, firstLine(d.prompt)), back: app.link('dispatches', t('title')), badge: stateBadge(d), actions: own && actions(app, d) }),
      el('div', { className: 'split', key: 'body' },
        el('div', { className: 'stack' },
          standing(d),
          asks.map((open) => ask(app, open)),
          firstLine(d.prompt) !== d.prompt.trim() && card({ key: 'prompt' }, disclosure(t('wholePrompt'), markdown(d.prompt))),
          card({ title: t('transcript'), flush: true }, keep(log),
            own && steering?.can && d.status === 'claimed' && steerForm(d, post)),
          hasClaims(d.result_envelope) && card({ title: t('claims') }, claims(d.result_envelope))),
        aside(app, d)),
    ]
  })

  app.every(leaseCheckMs, () => dispatch?.status === 'claimed' && view.refresh())
  return view
}

/** @param {App} app @param {any} d */
async function takesSteers(app, d) {
  const node = await app.api.get(path`runtime-nodes/${d.node_id}`)
  return node.agents.some((/** @type {any} */ agent) => d.runtime_target_ref === `dsh:${d.node_id}:${agent.agent_ref}` && agent.features?.includes('steer'))
}

/** Why it waits, or why it ended badly. @param {any} d */
const standing = (d) => [
  d.waiting && !d.ask && notice(d.waiting === 'queued' ? 'neutral' : 'warn', icon('clock'), whyItWaits(d)),
  d.status === 'failed' && card({ title: t.of('failure_', d.failure?.reason ?? 'agent_error'), tone: 'bad', key: 'failure' },
    d.error && code(d.error), d.failure && markdown(remedyOf(d.failure))),
  d.status === 'cancelled' && notice('neutral', el('span', { className: 'prose' }, t('wasCancelled', { reason: d.error ?? '' }))),
  d.unheard_steers && notice('warn', icon('alert'), t('unheard', { n: d.unheard_steers })),
  d.result_envelope?.truncated && notice('info', t('truncated')),
]

/** @param {App} app @param {any} d */
function actions(app, d) {
  const address = path`runtime-dispatches/${d.id}`
  const cancel = () => app.confirm({
    title: t('cancelTitle'), action: t('cancelIt'), danger: true,
    body: [el('p', {}, t('cancelEffect')), field(t('cancelReason'), input('reason'))],
    submit: (values) => app.api.post(`${address}/cancel`, values),
  })
  const retry = async () => {
    const again = await app.api.post(`${address}/retry`)
    if (!app.signal.aborted) app.go(path`dispatches/${again.id}`)
  }
  if (!hasEnded(d)) return button(t('cancel'), cancel, { kind: 'danger' })
  const next = { target: d.runtime_target_ref, workspace: d.workspace_alias, session: d.session_id }
  return [
    app.link(withQuery('dispatches/new', next), t(d.session_id ? 'continue' : 'another'), { className: 'button' }),
    d.status !== 'completed' && button(t('retry'), retry, { kind: 'primary' }),
  ]
}

/**
 * While the agent asks, words would be taken for the answer, so the form is hidden. It keeps what was typed.
 * @param {any} d @param {ReturnType<typeof postOnce>} post
 */
const steerForm = (d, post) => el('div', { className: 'dispatch-steer', key: 'steer', hidden: Boolean(d.ask) }, form({
  async submit({ text }, self) {
    await post('replies', { dispatch_id: d.id, text })
    self.reset()
  },
  actions: button(t('steer'), null),
}, textarea('text', { required: true, rows: 1, ariaLabel: t('steerHint'), placeholder: t('steerHint') })))
