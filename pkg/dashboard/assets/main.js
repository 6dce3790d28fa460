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

/** @type {{show?: () => unknown, unmount: () => void} | undefined} */
let shown
let turn = 0

/** @param {boolean} [expired] */
async function start(expired) {
  const mine = ++turn
  const state = await signInState().catch(() => undefined)
  if (mine !== turn) return
  shown?.unmount()
  shown = state?.authenticated ? mount(document.body, hostFor(state)) : showEntry({ state, code, expired }, () => start())
}

/** @param {import('./session.js').SignInState} state @returns {import('./context.js').Host} */
function hostFor({ username = '', role }) {
  const mine = turn
  code = ''
  return {
    request: (...call) => request(...call).catch((error) => {
      if (error instanceof Refusal && error.status === 401 && mine === turn) void start(true)
      throw error
    }),
    viewer: { name: username, principal: `user:${username}`, decide: true, administer: role === 'admin' },
    file,
    place,
    href,
    go: (to, replace) => history[replace ? 'replaceState' : 'pushState'](null, '', href(to)),
    storage: localStorage,
    setTitle(title) {
      if (document.title !== title) document.title = title
    },
    signOut: () => signOut().then(() => start()),
  }
}

addEventListener('popstate', () => (takeCode() ? start() : shown?.show?.()))
takeCode()
void start()
