// The dashboard's host: it mounts the app for whoever is signed in, and otherwise shows the way in at the same address.
import { mount } from './app.js'
import { showEntry } from './entry.js'
import { Refusal } from './refusal.js'
import { file, home, request, signInState, signOut } from './session.js'

const place = () => location.pathname.slice(home.pathname.length) + location.search

/** @param {string} to */
const href = (to) => home.href + to

/** The code of a first-run link. It leaves the address bar, and so the history, at once. */
let code = ''
function takeCode() {
  if (place() !== 'setup') return false
  code = location.hash.slice(1)
  history.replaceState(null, '', home)
  return true
}

/** @type {ReturnType<typeof mount> | undefined} */
let app

/**
 * Shows the way in until someone is signed in.
 * @param {boolean} expired
 */
async function admit(expired) {
  for (let hide = () => {}; ; ) {
    const state = await signInState().catch(() => undefined)
    hide()
    if (state?.authenticated) {
      code = ''
      return state
    }
    await new Promise((changed) => {
      hide = showEntry({ state, code, expired }, () => changed(undefined))
      reenter = changed
    })
  }
}

/** Makes the way in look again at the situation. @type {(value?: unknown) => void} */
let reenter = () => {}

/** @param {import('./session.js').SignInState} state */
function start({ username = '', role }) {
  /** @type {Promise<void> | undefined} */
  let renewal

  // If the same person comes back, they find the page as they left it.
  async function renew() {
    const putBack = app?.putAside()
    const next = await admit(true)
    if (next.username !== username || next.role !== role) return restart()
    renewal = undefined
    putBack?.()
  }

  /** @type {import('./context.js').Host['request']} */
  const signedRequest = (method, ...rest) => request(method, ...rest).catch(async (error) => {
    if (!(error instanceof Refusal && error.status === 401)) throw error
    renewal ??= renew()
    if (method !== 'GET') throw error // to do it again is the viewer's choice
    await renewal
    return request(method, ...rest)
  })

  app = mount(document.body, {
    request: signedRequest,
    viewer: { name: username, principal: `user:${username}`, decide: true, administer: role === 'admin' },
    file,
    place,
    href,
    go: (to, replace) => history[replace ? 'replaceState' : 'pushState'](null, '', href(to)),
    storage: localStorage,
    setTitle(title) {
      if (!renewal && document.title !== title) document.title = title
    },
    async signOut() {
      renewal = new Promise(() => {}) // the feed is about to be refused, which is no expiry
      await signOut().then(restart, (error) => {
        renewal = undefined
        throw error
      })
    },
  })
}

/** Leaves nothing of one viewer's for the next. */
async function restart() {
  app?.unmount()
  app = undefined
  start(await admit(false))
}

addEventListener('popstate', () => {
  if (takeCode()) reenter()
  void app?.show()
})
takeCode()
void restart()
