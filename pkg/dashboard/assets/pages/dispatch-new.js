// The form that sends a dispatch. The query may name its target, workspace, session and task.
import t from '../dispatches/dispatches.strings.js'
import { destinations, loadTargets } from '../dispatches/targets.js'
import { postOnce } from '../once.js'
import { button, card, choices, disclosure, el, empty, field, firstLine, form, input, keep, pageHeader, path, select, textarea } from '../ui.js'

/** The choice of a session that is not listed. No session's id has a space at its start. */
const typedSession = ' other'

/** @param {import('../ui.js').App} app */
export default function newDispatchPage(app) {
  const post = postOnce(app)
  const { target = '', workspace = '', session = '', task } = app.query
  /** The choices that decide what else the form offers. */
  const chosen = { target, workspace, session, presentation: 'silent' }

  async function load() {
    const [targets, recent] = await Promise.all([loadTargets(app), app.api.get('runtime-dispatches', { brief: true, owner: app.viewer.principal })])
    return { targets, recent: /** @type {any[]} */ (recent.dispatches) }
  }

  /** @param {Record<string, string>} values */
  async function submit(values) {
    const sent = await post('runtime-dispatches', { ...request(values), ...(values.presentation === 'here' && { metadata: app.chat }), task_id: task })
    if (!app.signal.aborted) app.go(path`dispatches/${sent.id}`)
  }

  const view = app.live(['nodes'], load, ({ targets, recent }) => {
    if (targets.length === 0) return card({}, empty({ icon: 'nodes', title: t('noAgents'), text: t('noAgentsHint'), command: 'agora start --agent NAME=acp:COMMAND' }))
    const all = destinations(targets)
    const usual = targets.find((agent) => agent.default || agent.default_pool) ?? targets[0]
    chosen.target ||= usual.default_pool ?? usual.runtime_target_ref
    const agents = all.find(({ ref }) => ref === chosen.target)?.agents ?? []
    /** @param {string} list */
    const offered = (list) => choices([...new Set(agents.flatMap((agent) => agent[list]))])
    const sessions = recent.filter((d) => d.session_id && d.runtime_target_ref === chosen.target)

    /** What was chosen stays on offer, though its node has gone. @param {keyof chosen} name @param {[string, string][]} options */
    const choice = (name, options) => select(name, options.some(([value]) => value === chosen[name]) ? options : [...options, [chosen[name], chosen[name]]], {
      value: chosen[name],
      onchange({ currentTarget }) {
        const { value } = /** @type {HTMLSelectElement} */ (currentTarget)
        if (name === 'target') Object.assign(chosen, { workspace: '', session: '', presentation: 'silent' })
        if (name === 'session') chosen.workspace = sessions.find((d) => d.session_id === value)?.workspace_alias ?? chosen.workspace
        chosen[name] = value
        view.redraw()
      },
    })
    const chats = offered('channel_providers')
    /** @type {[string, string][]} */
    const presentations = [['silent', t('silent')]]
    if (chats.some(([provider]) => provider === app.chat?.presentation_target.provider)) presentations.push(['here', t('inThisChat')])
    if (chats.length > 0) presentations.push(['destination_bot', t('inChat')])
    const firstTurns = new Map(sessions.map((d) => [d.session_id, t('continueSession', { prompt: firstLine(d.prompt) })]))

    return card({}, form({ submit, actions: [button(t('send'), null, { kind: 'primary', icon: 'dispatches' }), el('span', { className: 'quiet small' }, t('sendHint'))] },
      field(t('prompt'), textarea('prompt', { required: true, rows: 6, placeholder: t('promptHint') })),
      el('div', { className: 'grid', key: 'where' },
        field(t('agent'), choice('target', all.map(({ ref, label }) => [ref, label]))),
        field(t('workspace'), choice('workspace', [['', t('usualWorkspace')], ...offered('workspaces')])),
        field(t('session'), choice('session', [['', t('newSession')], ...firstTurns, [typedSession, t('otherSession')]])),
        field(t('presentation'), choice('presentation', presentations),
          chats.length === 0 && t('noBot')),
        chosen.session === typedSession && field(t('sessionID'), input('session_id', { required: true }))),
      chosen.presentation === 'destination_bot' && el('div', { className: 'grid dispatch-fields', key: 'chat' },
        field(t('provider'), select('provider', chats)),
        field(t('conversation'), input('conversation_ref', { required: true })),
        field(t('thread'), input('thread_ref'))),
      limits()))
  })

  return [pageHeader({ title: t('new'), back: app.link('dispatches', t('title')) }), el('div', { className: 'readable' }, keep(view))]
}

/** Each is named as the server names it in a refusal. */
function limits() {
  /** @param {string} name @param {string} placeholder */
  const limit = (name, placeholder, min = '1') => field(t.of('limit_', name), input(name, { type: 'number', min, placeholder }))
  return disclosure(t('limits'), el('div', { className: 'grid dispatch-fields' },
    ['limits.max_seconds', 'limits.max_tokens', 'limits.max_tool_calls', 'queue_seconds'].map((name) => limit(name, t('noLimit'))),
    limit('max_attempts', t('usual')),
    limit('priority', '0', '')))
}

/** Returns the agora.DispatchCreateParams. @param {Record<string, string>} values */
function request(values) {
  /** @param {string} name */
  const amount = (name) => (values[name] ? Number(values[name]) : undefined)
  const { presentation: mode, provider, conversation_ref, thread_ref } = values
  return {
    prompt: values.prompt,
    runtime_target_ref: values.target,
    workspace_alias: values.workspace || undefined,
    session_id: (values.session_id ?? values.session)?.trim() || undefined,
    metadata: mode === 'silent' ? undefined : { presentation_target: { mode, provider, conversation_ref, thread_ref: thread_ref || null } },
    limits: { max_seconds: amount('limits.max_seconds'), max_tokens: amount('limits.max_tokens'), max_tool_calls: amount('limits.max_tool_calls') },
    queue_seconds: amount('queue_seconds'),
    max_attempts: amount('max_attempts'),
    priority: amount('priority'),
  }
}
