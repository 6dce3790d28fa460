// The part of the panel that is in DSH's page from the start: a button in the sidebar, and the
// window that it opens. It needs nothing from the plugin's program, so it can say why that is down.

/** @param {{React: import('../../../js/types.js').Dsh}} dsh */
// biome-ignore lint/correctness/noUnusedVariables: panel.go hands it to definePanel
function agoraLauncher({ React }) {
  const base = '/dsh-agora/'
  const SNAPSHOT_EVERY_MS = 5000
  const words = {
    en: { close: 'Close', dashboard: 'Open the dashboard', failed: 'Agora is not ready', retry: 'Try again', silent: 'DSH does not answer. Check that it is running.' },
    zh: { close: '关闭', dashboard: '打开控制台', failed: 'Agora 尚未就绪', retry: '重试', silent: 'DSH 没有响应，请确认它正在运行。' },
  }
  /** The parts of the snapshot, and their states. A state that is not here is shown as it is. @type {Record<string, Record<string, string>>} */
  const labels = {
    en: { node: 'This node', bridge: 'Chat bridge' },
    zh: { node: '本机节点', bridge: '聊天桥', disabled: '已停用', connecting: '连接中', online: '在线', error: '出错', connected: '已连接', unavailable: '不可用', incompatible: '不兼容' },
  }
  const css = `
    .agora-launch { display: flex; align-items: center; gap: 8px; flex: 1; height: 42px; margin: 4px -2px -4px; padding: 0 8px; border: 0; border-radius: 12px;
      background: none; color: var(--dsw-alias-label-primary, CanvasText); font: inherit; font-size: 14px; cursor: pointer }
    .agora-launch[data-wide=false] { flex: none; justify-content: center; width: 36px; height: 36px; margin: 0; padding: 0; border-radius: 50% }
    .agora-launch:hover, .agora-window > header > :is(a, button):hover { background: var(--dsw-alias-interactive-bg-hover, #8882) }
    .agora-window { flex-direction: column; box-sizing: border-box; width: min(1440px, 100vw - 48px); height: calc(100dvh - 48px); max-width: none; max-height: none; margin: auto; padding: 0;
      border: 1px solid var(--dsw-alias-border-l2, #8884); border-radius: 20px; outline: 0; overflow: hidden; background: var(--dsw-alias-bg-base, Canvas); color: var(--dsw-alias-label-primary, CanvasText);
      box-shadow: var(--dsw-shadow-lv3); font-size: 14px }
    .agora-window[open] { display: flex }
    .agora-window::backdrop { background: var(--dsw-alias-bg-mask-1, #0006) }
    .agora-window > header { display: flex; align-items: center; gap: 4px; padding: 6px 12px 6px 20px; border-bottom: 1px solid var(--dsw-alias-border-l2, #8884) }
    .agora-window > header > span { flex: 1; overflow: hidden; color: var(--dsw-alias-label-secondary); font-size: 13px; text-overflow: ellipsis; white-space: nowrap }
    .agora-window > header > :is(a, button) { padding: 6px 10px; border: 0; border-radius: 8px; background: none; color: inherit; font: inherit; font-size: 13px; text-decoration: none; cursor: pointer }
    .agora-app { position: relative; flex: 1; min-height: 0; overflow: auto }
    .agora-problem { max-width: 560px; margin: auto; padding: 24px; text-align: center }
    .agora-problem > h2 { margin: 0; font-size: 18px; font-weight: 600 }
    .agora-problem > p { margin: 12px 0 20px; color: var(--dsw-alias-label-secondary); line-height: 1.6; white-space: pre-wrap; overflow-wrap: anywhere }
    .agora-problem > p::first-letter { text-transform: uppercase }
    .agora-problem > button { padding: 8px 16px; border: 1px solid var(--dsw-alias-border-l2, #8884); border-radius: 10px; background: none; color: inherit; font: inherit; cursor: pointer }
    @media (max-width: 720px) { .agora-window { width: 100vw; height: 100dvh; border: 0; border-radius: 0 } }`
  const h = React.createElement
  const language = () => (document.documentElement.lang.startsWith('zh') ? 'zh' : 'en')

  /** @typedef {{serverUrl: string, command: string, node: {state: string, nodeId: string, error?: string}, imBridge: {state: string}}} Snapshot */

  /** Calls the Host API. @param {string} endpoint @param {AbortSignal} signal */
  async function ask(endpoint, signal) {
    const reply = await fetch(`${base}api/${endpoint}`, { method: 'POST', signal })
      .then((response) => response.json())
      .catch(() => ({ error: { message: words[language()].silent } }))
    if (!reply.ok) throw new Error(reply.error.message)
    return reply.value
  }

  /**
   * Resolves with the plugin's snapshot once the plugin and the server both answer.
   * @param {AbortSignal} signal
   * @returns {Promise<Snapshot>}
   */
  async function reach(signal) {
    await ask('agents', signal) // unlike health, it needs a good token
    return ask('snapshot', signal)
  }

  /** Says what only this DSH knows, and so the dashboard's pages cannot. @param {{first: Snapshot}} props */
  function Status({ first }) {
    const [snapshot, setSnapshot] = React.useState(first)
    React.useEffect(() => {
      const closed = new AbortController()
      const timer = setInterval(() => ask('snapshot', closed.signal).then(setSnapshot, () => {}), SNAPSHOT_EVERY_MS) // the pages tell of a lost connection
      closed.signal.addEventListener('abort', () => clearInterval(timer))
      return () => closed.abort()
    }, [])
    const label = (/** @type {string} */ key) => labels[language()]?.[key] ?? key
    const { serverUrl, node, imBridge } = /** @type {Snapshot} */ (snapshot)
    const text = `${serverUrl} · ${label('bridge')}: ${label(imBridge.state)} · ${label('node')} (${node.nodeId}): ${node.error ?? label(node.state)}`
    return h('span', { title: text }, text)
  }

  /** Keys pressed in the panel are not DSH's, and Escape does not throw away a draft. @param {KeyboardEvent} event */
  function keepKey(event) {
    event.stopPropagation()
    const [field] = event.composedPath()
    if (event.key === 'Escape' && field instanceof HTMLTextAreaElement && field.value) event.preventDefault()
  }

  /** @param {{sessionId?: string, onClose: () => void}} props */
  function Window({ sessionId, onClose }) {
    const [dialog, place] = [React.useRef(), React.useRef()]
    const [state, setState] = React.useState({})
    const [tries, setTries] = React.useState(0)
    const say = words[language()]

    React.useEffect(() => {
      dialog.current.showModal()
      dialog.current.focus()
      dialog.current.addEventListener('keydown', keepKey)
    }, [])

    React.useEffect(() => {
      const closed = new AbortController()
      const { signal } = closed
      reach(signal)
        .then(async (snapshot) => {
          const { serverUrl, command } = snapshot
          // A bare path can resolve to a DSH on another port, if the browser kept this script from there.
          const { show } = await import(`${location.origin}${base}panel/host.js`)
          if (signal.aborted) return
          setState({ serverUrl, snapshot })
          await show(place.current, { serverUrl, command, sessionId, signal })
        })
        .catch((error) => signal.aborted || setState({ problem: error.message }))
      return () => closed.abort()
    }, [tries])

    const problem = h('div', { className: 'agora-problem', role: 'alert' },
      h('h2', null, say.failed),
      h('p', null, state.problem),
      h('button', { type: 'button', onClick: () => setTries(tries + 1) }, say.retry))
    return h('dialog', { ref: dialog, className: 'agora-window', 'aria-label': 'Agora', tabIndex: -1, onClose },
      h('header', null,
        state.snapshot ? h(Status, { first: state.snapshot }) : h('span', null, 'Agora'),
        state.serverUrl && h('a', { href: `${state.serverUrl}/dashboard/`, target: '_blank', rel: 'noreferrer' }, `${say.dashboard} ↗`),
        h('button', { type: 'button', onClick: () => dialog.current.close() }, say.close)),
      state.problem && problem,
      h('div', { key: tries, ref: place, className: 'agora-app', hidden: Boolean(state.problem) }))
  }

  const icon = h('svg', { width: 16, height: 16, viewBox: '0 0 16 16', fill: 'none', stroke: 'currentColor', strokeWidth: 1.3, strokeLinecap: 'round', strokeLinejoin: 'round', 'aria-hidden': true },
    h('path', { d: 'M1.5 5.5 8 1.5l6.5 4zM3.5 8v4M8 8v4M12.5 8v4M1.5 14.5h13' }))

  /** @param {{wide?: boolean, useSessions?: (pick: (sessions: {current?: string}) => unknown) => string | undefined}} props */
  return function Launcher({ wide = true, useSessions }) {
    const [open, setOpen] = React.useState(false)
    const sessionId = useSessions?.((sessions) => sessions.current)
    return h(React.Fragment, null,
      h('style', null, css),
      h('button', { type: 'button', className: 'agora-launch', 'data-wide': wide, 'aria-label': 'Agora', 'aria-haspopup': 'dialog', title: wide ? undefined : 'Agora', onClick: () => setOpen(true) }, icon, wide && 'Agora'),
      open && h(Window, { sessionId, onClose: () => setOpen(false) }))
  }
}
