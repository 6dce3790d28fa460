// The panel's host: it mounts the dashboard's app in a shadow root, and sends its calls to the Host API.

const assets = new URL('dashboard/assets/', import.meta.url)
/** @type {typeof import('../../../../pkg/dashboard/assets/app.js')} */
const { mount, Refusal } = await import(`${assets}app.js`)

/** The tab's storage keeps the place, since the address and the history are DSH's. */
const placeKey = 'agora.place'

/** @param {string} endpoint @param {object} body @param {AbortSignal} [signal] */
async function call(endpoint, body, signal) {
  const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body), signal }
  const { status, reply } = await fetch(new URL(`../api/${endpoint}`, import.meta.url), options)
    .then(async (response) => ({ status: response.status, reply: await response.json() }))
    .catch(() => {
      signal?.throwIfAborted()
      throw new Refusal(language() === 'zh' ? 'DSH 没有响应。' : 'DSH does not answer.', 0)
    })
  if (!reply.ok) throw new Refusal(reply.error.message, status, reply.error)
  return reply.value
}

const language = () => (document.documentElement.lang.startsWith('zh') ? 'zh' : 'en')

/** Resolves once the styles apply, so that the app is never seen without them. @param {ShadowRoot} root */
function addStyles(root) {
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`${assets}app.css failed to load`))
    root.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', href: `${assets}app.css`, onload: resolve, onerror }))
  })
}

/**
 * Shows the app in element, which scrolls, until signal aborts.
 * @param {HTMLElement} element
 * @param {{serverUrl: string, command: string, sessionId?: string, signal: AbortSignal}} options
 */
export async function show(element, { serverUrl, command, sessionId, signal }) {
  const root = element.attachShadow({ mode: 'open' })
  const [chat] = await Promise.all([sessionId && call('session-chat', { sourceSessionId: sessionId }, signal), addStyles(root)])
  if (signal.aborted) return

  const app = mount(root, {
    request: (method, path, body, until) => call('rest', { method, path, body }, until),
    viewer: { name: 'DSH', decide: false, administer: false },
    chat: chat || undefined,
    slashCommand: command,
    place: () => sessionStorage.getItem(placeKey) ?? '',
    go: (place) => sessionStorage.setItem(placeKey, place),
    href: (place) => `${serverUrl}/dashboard/${place}`,
    storage: localStorage,
    // DSH's settings cannot be reached while the panel is open. Its theme may still follow the system's.
    language: language(),
    theme: 'inherit',
  })
  const size = new ResizeObserver(() => element.style.setProperty('--height', `${element.clientHeight}px`))
  size.observe(element)
  signal.addEventListener('abort', () => {
    size.disconnect()
    app.unmount()
  })
}
