// Chooses the page for the address and for whoever is signed in.
import { home, session, signInState, signOut } from './api.js'
import { approvalPage, approvalsPage } from './approvals.js'
import { alertBox, el, messageOf } from './dom.js'
import { poll } from './poll.js'
import { setUpPage, signInPage } from './signin.js'

/** Ends the page that is shown. */
let current = new AbortController()

/** @param {import('./api.js').SignInState} state @param {AbortSignal} signal */
function pageFor(state, signal) {
  if (state.setup_command) return setUpPage(state.setup_command, start, signal)
  if (!state.authenticated) return signInPage(start)
  const id = location.pathname.slice(home.pathname.length).match(/^approvals\/([^/]+)\/?$/)?.[1]
  return id ? approvalPage(id, signal) : approvalsPage(signal)
}

/** @param {import('./api.js').SignInState} state @param {HTMLElement} alert */
function account(state, alert) {
  const onclick = () => signOut().then(start, (error) => alert.replaceChildren(messageOf(error)))
  return el('div', { className: 'account' },
    el('span', { className: 'quiet' }, `${state.username} (${state.role})`),
    el('button', { onclick }, 'Sign out'))
}

function start() {
  current.abort()
  current = new AbortController()
  const { signal } = current
  const alert = alertBox()
  const bar = el('header', { className: 'bar' }, el('a', { href: home.href }, 'Agora'))
  const main = el('main', {}, alert)
  document.title = 'Agora'
  document.body.replaceChildren(bar, main)

  const loaded = new AbortController()
  poll(async () => {
    const state = await signInState()
    loaded.abort()
    if (signal.aborted) return
    if (state.authenticated) bar.append(account(state, alert))
    main.append(pageFor(state, signal))
  }, alert, AbortSignal.any([signal, loaded.signal]))
}

session.addEventListener('lost', start)
start()
