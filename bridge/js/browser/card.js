// The settings card. It draws what card.go sends, and Go checks what is typed.

/**
 * @typedef {object} Field
 * @property {string} key
 * @property {string} [title]
 * @property {string} [description]
 * @property {string} type
 * @property {unknown[]} [choices]
 * @property {boolean} secret
 * @property {boolean} restart
 * @property {string} [env]
 * @property {unknown} [value]
 * @property {boolean} isSet
 * @property {boolean} overridden
 * @property {boolean} fromEnv
 * @property {boolean} pending
 * @property {string} [note]
 * @property {string} [problem]
 */
/** @typedef {{listed: boolean, problem?: string, fields: Field[]}} View */
/** @typedef {{set?: Record<string, unknown>, clear?: string[]}} Change */

const CARD_STYLE = `
.bridge-card { list-style: none; border: 1px solid var(--dsw-alias-border-l2, #8884); border-radius: 12px; background: var(--dsw-alias-bg-layer-3, transparent); color: var(--dsw-alias-label-primary, inherit); font-size: 13px; line-height: 1.5 }
.bridge-card summary { padding: 14px 16px; cursor: pointer; display: grid; grid-template-columns: 1fr auto; gap: 4px 12px }
.bridge-card summary::after { content: ''; grid-area: 1 / 2 / 3; align-self: center; width: 6px; height: 6px; margin-right: 4px; border: solid var(--dsw-alias-label-tertiary, #888); border-width: 0 1.5px 1.5px 0; rotate: 45deg }
.bridge-card details[open] summary::after { rotate: 225deg }
.bridge-card summary strong { font-size: 15px; font-weight: 600 }
.bridge-card form { margin: 0 16px }
.bridge-card p { margin: 0; color: var(--dsw-alias-label-tertiary, #888); overflow-wrap: anywhere }
.bridge-card [role=alert] { color: var(--dsw-alias-label-error, #d33) }
.bridge-card form > [role=alert] { padding-bottom: 12px }
.bridge-field, .bridge-foot { padding: 12px 0; border-top: 1px solid var(--dsw-alias-border-l2, #8884) }
.bridge-field { display: grid; gap: 6px }
.bridge-row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px }
.bridge-row > :first-child { flex: 1 }
.bridge-row label { font-weight: 500 }
.bridge-badge { padding: 1px 8px; border-radius: 10px; font-size: 11px; background: var(--dsw-alias-bg-module-platform, #8882); color: var(--dsw-alias-label-secondary, inherit) }
.bridge-card :is(input, select, textarea, button) { font: inherit; color: inherit; background: var(--dsw-alias-bg-layer-3, transparent); border: 1px solid var(--dsw-alias-border-l2, #8884); border-radius: 8px; padding: 6px 12px }
.bridge-card button { cursor: pointer }
.bridge-field button { border: 0; padding: 0; font-size: 12px; text-decoration: underline }
.bridge-card button[type=submit] { background: var(--dsw-alias-label-primary, #222); color: var(--dsw-alias-bg-layer-3, #fff) }
.bridge-card :disabled { opacity: .5; cursor: default }
`

/**
 * @param {string} path
 * @param {Change} [change]
 * @returns {Promise<View>}
 */
async function requestSettings(path, change) {
  const response = await fetch(path, change && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(change) })
  const answer = await response.json()
  if (!answer.ok) throw new Error(answer.error.message)
  return answer.value
}

/** @param {Field} field @param {unknown} value */
function toText(field, value) {
  if (value === undefined) return ''
  return field.type === 'string' ? String(value) : JSON.stringify(value)
}

/** Text that is not JSON goes as it is, for Go to refuse. @param {Field} field @param {string} text */
function fromText(field, text) {
  try {
    return field.type === 'string' ? text : JSON.parse(text)
  } catch {
    return text
  }
}

/**
 * @param {import('../types.js').Dsh} React
 * @param {import('../types.js').Settings} settings
 */
// biome-ignore lint/correctness/noUnusedVariables: client.js calls it
function settingsCard(React, { title, description, path }) {
  const h = React.createElement
  /** @param {unknown} text */
  const alert = (text) => text && h('p', { role: 'alert' }, text)

  /** @param {{field: Field, id: string, draft?: string, busy: boolean, edit(text: string): void}} props */
  function Control({ field, id, draft, busy, edit }) {
    const value = draft ?? toText(field, field.value)
    const onChange = (/** @type {{target: HTMLInputElement}} */ event) => edit(event.target.value)
    const props = { id, name: field.key, value, onChange, disabled: busy || field.fromEnv }
    if (field.secret) return h('input', { ...props, type: 'password', autoComplete: 'new-password', placeholder: field.isSet ? 'Set. Leave blank to keep it' : 'Not set' })
    const choices = field.type === 'boolean' ? [true, false] : field.choices
    if (!choices) return h(field.type === 'array' || field.type === 'object' ? 'textarea' : 'input', { ...props, spellCheck: false })
    const options = new Set([...choices.map((choice) => toText(field, choice)), value])
    return h('select', props, ...[...options].map((text) => h('option', { value: text }, text)))
  }

  /** @param {{field: Field, draft?: string, busy: boolean, edit(text: string): void, clear(): void}} props */
  function Row({ clear, ...props }) {
    const { field, busy } = props
    const id = `${path}/${field.key}`
    const badges = [
      field.fromEnv && `Set by ${field.env}`,
      field.restart && (field.pending ? 'Restart DSH to apply' : 'Applies on restart'),
      field.overridden && 'Overridden',
    ]
    return h(
      'div',
      { className: 'bridge-field', 'data-key': field.key },
      h(
        'div',
        { className: 'bridge-row' },
        h('label', { htmlFor: id }, field.title ?? field.key),
        ...badges.map((text) => text && h('span', { className: 'bridge-badge' }, text)),
        field.overridden && h('button', { type: 'button', disabled: busy, onClick: clear }, 'Clear override'),
      ),
      h(Control, { ...props, id }),
      ...[field.description, field.note].map((text) => text && h('p', null, text)),
      alert(field.problem),
    )
  }

  function Form() {
    const [view, setView] = /** @type {[View | undefined, (view: View) => void]} */ (React.useState())
    const [drafts, setDrafts] = /** @type {[Record<string, string>, (drafts: Record<string, string>) => void]} */ (React.useState({}))
    const [status, setStatus] = React.useState({ busy: true })

    /** @param {Change} [change] */
    async function send(change) {
      setStatus({ busy: true })
      try {
        setView(await requestSettings(path, change))
        setDrafts(change?.clear ? Object.fromEntries(Object.entries(drafts).filter(([key]) => !change.clear?.includes(key))) : {})
        setStatus({ saved: Boolean(change) })
      } catch (error) {
        setStatus({ error: error instanceof Error ? error.message : String(error) })
      }
    }
    React.useEffect(() => void send(), [])

    const fields = view?.fields ?? []
    const edited = fields.flatMap((field) => {
      const draft = drafts[field.key]
      return draft === undefined ? [] : [[field.key, fromText(field, draft)]]
    })
    /** @param {Event} event */
    const onSubmit = (event) => {
      event.preventDefault()
      void send({ set: Object.fromEntries(edited) })
    }
    const idle = status.busy || edited.length === 0
    return h(
      'form',
      { onSubmit },
      alert(view?.problem),
      ...fields.map((field) =>
        h(Row, {
          field,
          draft: drafts[field.key],
          busy: status.busy,
          edit: (/** @type {string} */ text) => setDrafts({ ...drafts, [field.key]: text }),
          clear: () => send({ clear: [field.key] }),
        }),
      ),
      h(
        'div',
        { className: 'bridge-foot bridge-row' },
        alert(status.error) || h('p', { role: 'status' }, status.saved && edited.length === 0 ? 'Saved' : ''),
        h('button', { type: 'button', disabled: status.busy, onClick: () => send() }, edited.length ? 'Discard' : 'Refresh'),
        h('button', { type: 'submit', disabled: idle }, 'Save'),
      ),
    )
  }

  return (/** @type {{alone?: boolean}} */ { alone }) =>
    h(
      alone ? 'div' : 'li',
      { className: 'bridge-card' },
      h('style', null, CARD_STYLE),
      h('details', { open: alone }, h('summary', null, h('strong', null, title), h('p', null, description)), h(Form)),
    )
}
