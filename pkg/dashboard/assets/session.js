// The server's REST API, as the person who is signed in.
import t from './app.strings.js'
import { Refusal } from './refusal.js'

/** The dashboard's own address, with a slash at its end. */
export const home = new URL('../', import.meta.url)

// The cookie goes to every port of this host. What is stored here stays with this origin.
const proofKey = 'agora.proof'
const deviceKey = 'agora.device:'

const unreachable = () => Promise.reject(new Refusal(t('unreachable'), 0))

/** @type {import('./context.js').Host['request']} */
export const request = (...call) => send(...call).then((response) => (response.status === 204 ? undefined : response.json().catch(unreachable)))

/** A plain link to a file would lack the session's proof. @param {string} path */
export const file = (path) => send('GET', path, undefined).then((response) => response.blob().catch(unreachable))

/** @param {string} method @param {string} path @param {unknown} body @param {AbortSignal} [signal] */
async function send(method, path, body, signal) {
  const timeout = AbortSignal.timeout(30_000)
  const response = await fetch(new URL(`../api/${path}`, home), {
    method,
    headers: { 'Content-Type': 'application/json', 'Agora-Session-Proof': localStorage.getItem(proofKey) ?? '' },
    body: JSON.stringify(body),
    cache: 'no-store',
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(unreachable)
  if (response.ok) return response
  const refusal = await response.json().catch(() => ({})) // a proxy's is not JSON
  throw new Refusal(refusal.message ?? t('answered', { status: response.status }), response.status, refusal)
}

/** @typedef {{authenticated: boolean, username?: string, role?: string, setup_command?: string}} SignInState */

/** @returns {Promise<SignInState>} */
export const signInState = () => request('GET', 'dashboard/session', undefined)

/** With the code of a first-run link, it makes the first admin too. @param {{username: string, password: string, code?: string}} login */
export async function signIn(login) {
  const device = localStorage.getItem(deviceKey + login.username.trim().toLowerCase()) ?? undefined
  const signedIn = await request('POST', login.code ? 'dashboard/setup' : 'dashboard/session/login', { ...login, device: login.code ? undefined : device, bind: true })
  localStorage.setItem(proofKey, signedIn.proof)
  localStorage.setItem(deviceKey + signedIn.username, signedIn.device)
}

export async function signOut() {
  await request('POST', 'dashboard/session/logout', {})
  localStorage.removeItem(proofKey)
}
