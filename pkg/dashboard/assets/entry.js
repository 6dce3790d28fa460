// What is shown until someone is signed in.
import shell from './app.strings.js'
import t from './entry.strings.js'
import { applyPreferences, preferenceSwitches } from './preferences.js'
import { signIn, signInState } from './session.js'
import { button, card, command, el, field, form, icon, input, notice, patch, Refusal } from './ui.js'

const pollMs = 1000

/**
 * @param {{state?: import('./session.js').SignInState, code: string, expired?: boolean}} situation with no state, the server is away
 * @param {() => void} changed is called when there is something else to show
 * @returns {() => void} takes it away
 */
export function showEntry({ state, code, expired }, changed) {
  const source = { storage: localStorage }
  const frame = el('div', { className: 'agora' })

  function content() {
    if (!state) return [el('h1', {}, shell('unreachable')), el('p', { className: 'quiet' }, t('retrying'))]
    if (!state.setup_command) return signInForm(expired ? t('expired') : code && t('used'), changed)
    return code ? setUpForm(code, changed) : noUsers(state.setup_command)
  }
  function draw() {
    applyPreferences(frame, source)
    patch(frame, el('main', { className: 'entry' },
      el('div', { className: 'brand' }, icon('agora'), 'Agora'),
      card({}, content()),
      el('div', { className: 'row' }, preferenceSwitches(source, draw))))
    document.title = `${frame.querySelector('h1')?.textContent} · Agora`
  }
  async function poll() {
    const now = await signInState().catch(() => undefined)
    if (now && (!state || !now.setup_command)) changed()
  }

  const polling = !state || (state.setup_command && !code) ? setInterval(poll, pollMs) : undefined
  document.body.append(frame)
  draw()
  frame.querySelector('input')?.focus()
  return () => {
    clearInterval(polling)
    frame.remove()
  }
}

const nameField = () => field(t('username'), input('username', { autocomplete: 'username', autocapitalize: 'none', spellcheck: false, required: true }))

/** @type {typeof signIn} */
async function enter(login) {
  await signIn(login)
  if (!(await signInState()).authenticated) throw new Refusal(t('noCookie'), 401)
}

/** @param {string} why @param {() => void} done */
const signInForm = (why, done) => form({
  submit: ({ username = '', password = '' }) => enter({ username, password }).then(done),
  actions: button(t('signIn'), null, { kind: 'primary' }),
},
el('h1', {}, t('signIn')),
why && notice('info', why),
nameField(),
field(t('password'), input('password', { type: 'password', autocomplete: 'current-password', required: true })))

/** @param {string} code @param {() => void} done */
const setUpForm = (code, done) => form({
  async submit({ username = '', password = '', again }) {
    if (password !== again) throw new Refusal(t('mismatch'), 400, { field: 'again' })
    await enter({ username, password, code }).then(done, (error) => {
      if (error.code !== 'conflict') throw error
      done() // someone else was first
    })
  },
  actions: button(t('create'), null, { kind: 'primary' }),
},
el('h1', {}, t('welcome')),
el('p', { className: 'quiet' }, t('firstAdmin')),
nameField(),
field(t('password'), input('password', { type: 'password', autocomplete: 'new-password', required: true, minLength: 8 }), t('passwordRule')),
field(t('again'), input('again', { type: 'password', autocomplete: 'new-password', required: true })))

/** @param {string} addUser the command */
const noUsers = (addUser) => [
  el('h1', {}, t('noUsers')),
  el('p', {}, t('howToAdd')),
  command(addUser),
  !addUser.includes('--db') && el('p', { className: 'quiet' }, t('ownHome')),
]
