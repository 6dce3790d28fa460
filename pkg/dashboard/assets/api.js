// The server's REST API, as the person who is signed in.

/** The dashboard's own address, with a slash at its end. */
export const home = new URL('../', import.meta.url)

// The cookie goes to every port of this host. What is stored here stays with this origin.
const proofKey = 'agora.proof'
const deviceKey = 'agora.device:'

/** Fires "lost" when the server no longer knows the session. */
export const session = new EventTarget()

/** An answer that is not a success. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message)
    this.status = status
  }
}

/**
 * @param {string} path below /api/
 * @param {object} [body] makes it a POST
 * @returns {Promise<any>}
 */
async function send(path, body) {
  const response = await fetch(new URL(`../api/${path}`, home), {
    method: body ? 'POST' : 'GET',
    headers: { 'Content-Type': 'application/json', 'Agora-Session-Proof': localStorage.getItem(proofKey) ?? '' },
    body: JSON.stringify(body),
    cache: 'no-store',
    signal: AbortSignal.timeout(30_000),
  }).catch(() => {
    throw new Error('the server cannot be reached')
  })
  if (response.ok) return response.json()
  const refusal = await response.json().catch(() => ({})) // a proxy's is not JSON
  throw new Refusal(refusal.message ?? `the server answered ${response.status}`, response.status)
}

/**
 * Calls a route that needs the session.
 * @type {typeof send}
 */
export async function call(path, body) {
  try {
    return await send(path, body)
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) session.dispatchEvent(new Event('lost'))
    throw error
  }
}

/** @typedef {{authenticated: boolean, username?: string, role?: string, setup_command?: string}} SignInState */

/** @returns {Promise<SignInState>} */
export const signInState = () => send('dashboard/session')

/** @param {string} username @param {string} password */
export async function signIn(username, password) {
  const device = localStorage.getItem(deviceKey + username.trim().toLowerCase()) ?? undefined
  const signedIn = await send('dashboard/session/login', { username, password, device, bind: true })
  localStorage.setItem(proofKey, signedIn.proof)
  localStorage.setItem(deviceKey + signedIn.username, signedIn.device)
}

export async function signOut() {
  await send('dashboard/session/logout', {})
  localStorage.removeItem(proofKey)
}
