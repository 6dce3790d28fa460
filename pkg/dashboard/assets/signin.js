import { signIn, signInState } from './api.js'
import { alertBox, el, messageOf } from './dom.js'
import { poll } from './poll.js'

/** @param {() => void} done is called once the person is signed in */
export function signInPage(done) {
  const username = el('input', { name: 'username', autocomplete: 'username', autocapitalize: 'none', spellcheck: false, required: true, autofocus: true })
  const password = el('input', { name: 'password', type: 'password', autocomplete: 'current-password', required: true })
  const button = el('button', { className: 'primary' }, 'Sign in')
  const alert = alertBox()

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault()
    button.disabled = true
    try {
      await signIn(username.value, password.value)
      if (!(await signInState()).authenticated) throw new Error("the browser did not keep the session's cookie; allow cookies for this site")
      done()
    } catch (error) {
      alert.textContent = messageOf(error)
      password.select()
    }
    button.disabled = false
  }

  return el('form', { className: 'card narrow', onsubmit },
    el('h1', {}, 'Sign in'),
    el('label', {}, 'User name', username),
    el('label', {}, 'Password', password),
    alert,
    button)
}

/**
 * Says how to add the first user, and calls done once there is one.
 * @param {string} command
 * @param {() => void} done
 * @param {AbortSignal} signal
 */
export function setUpPage(command, done, signal) {
  const alert = alertBox()
  poll(async () => {
    if (!(await signInState()).setup_command) done()
  }, alert, signal)
  return el('section', { className: 'card' },
    el('h1', {}, 'Add the first user'),
    el('p', {}, "Nobody can sign in yet. Run this on the server's machine, with a name of your choice:"),
    el('pre', {}, command),
    !command.includes('--db') && el('p', { className: 'quiet' },
      "Add the server's --home or --db if it has its own. In DSH, /a2a status shows the whole command."),
    alert)
}
