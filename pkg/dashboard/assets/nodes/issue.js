// New tokens: asking for one, and showing it the one time that it can be seen.
import { button, card, checkbox, command, el, field, input, keep, notice, patch, path, select } from '../ui.js'
import { dashboardLink } from '../approvals/decision.js'
import { commandLine } from '../shellwords.js'
import t from './nodes.strings.js'

/** @typedef {import('../ui.js').App} App */
/** @typedef {{token: string, credential: import('./credentials.js').Credential}} Issued */

const nodeScopes = ['heartbeat', 'dispatch', 'delivery']

/** Holds the tokens that were just issued. They live only in its element, until they are dismissed or the page is left. @param {App} app */
export function issuer(app) {
  const element = el('div', { className: 'stack node-tokens' })

  /** @param {Issued} issued @param {string} [agent] */
  function reveal({ token, credential: { node_id: node, client } }, agent) {
    const shown = card({ title: t('issued', { name: node ?? client ?? '' }), tone: 'good', actions: button(t('done'), () => shown.remove(), { small: true }) },
      el('p', {}, t('shownOnce')), command(token), node ? joining(app, node, agent) : el('p', { className: 'quiet' }, t('useClient')))
    element.prepend(shown)
    element.scrollIntoView({ block: 'nearest' })
  }
  app.signal.addEventListener('abort', () => patch(element))

  /** @param {string} title @param {import('../ui.js').Child} fields @param {(values: Record<string, string>) => [string, object]} request */
  const ask = (title, fields, request) => app.confirm({
    title,
    action: t('issueAction'),
    body: [fields, el('div', { className: 'grid', css: { '--column': '9rem' } }, field(t('label'), input('label')), field(t('expires'), lifetimes()))],
    async submit(values) {
      const [to, body] = request(values)
      reveal(await app.api.post(to, { ...body, label: values.label?.trim() || undefined, expires_in_seconds: Number(values.lifetime) }), values.agent?.trim())
    },
  })

  return {
    draw: () => keep(element),
    reveal,
    forNewNode: () => ask(t('add'), [
      field(t('nodeID'), nameInput('node'), t('nameHint')),
      field(t('agentFlag'), input('agent', { placeholder: 'claude=exec:claude -p', autocapitalize: 'none', spellcheck: false }), t('agentHint')),
    ], ({ node = '' }) => [path`runtime-nodes/${node}/credentials`, { scopes: nodeScopes }]),
    /** @param {string} node */
    forNode: (node) => ask(t('issue'),
      el('fieldset', {}, el('legend', {}, t('scopes')), nodeScopes.map((scope) => checkbox(scope, t.of('scope_', scope), { checked: true }))),
      (values) => [path`runtime-nodes/${node}/credentials`, { scopes: nodeScopes.filter((scope) => values[scope]) }]),
    forClient: () => ask(t('issue'), [
      field(t('client'), nameInput('client'), t('nameHint')),
      field(t('targets'), input('targets', { autocapitalize: 'none', spellcheck: false }), t('targetsHint')),
    ], ({ client, targets = '' }) => ['client-tokens', { client, targets: targets.split(/[\s,]+/).filter(Boolean) }]),
  }
}

/** The name goes into a path, where ".." would be another route's. @param {string} name */
const nameInput = (name) => input(name, { required: true, pattern: '[a-z0-9][a-z0-9._\\-]*', autocapitalize: 'none', spellcheck: false })

const lifetimes = () => select('lifetime', [['0', t('never')], ...[1, 30, 90, 365].map((n) => /** @type {[string, string]} */ ([String(n * 86_400), t('inDays', { n })]))])

/** The command reads the token, which so stays out of the shell's history. @param {App} app @param {string} node @param {string} [agent] */
function joining(app, node, agent) {
  const server = new URL('..', app.dashboardURL(''))
  const start = commandLine('agora', 'node', '--server', server.href.replace(/\/$/, ''), '--id', node, ...(agent ? ['--agent', agent] : []))
  return [
    el('p', {}, t('join')),
    command(`read -rs AGORA_NODE_API_TOKEN && export AGORA_NODE_API_TOKEN &&\n${start}`),
    /^(localhost|127\.[\d.]+|\[::1\])$/.test(server.hostname) && notice('neutral', t('loopback')),
    app.id !== node && el('div', {}, dashboardLink(app, path`nodes/${node}`, t('manage'))), // in another tab, since leaving would lose the token
  ]
}
