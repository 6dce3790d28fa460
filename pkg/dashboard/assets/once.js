/**
 * Returns a post that gives its body an idempotency key. The key stays while the same body is sent again without
 * success, so a request whose answer was lost takes effect once.
 * @param {import('./context.js').App} app
 */
export function postOnce(app) {
  let unconfirmed = { request: '', key: '' }
  /** @param {string} to @param {object} body */
  return async (to, body) => {
    const request = JSON.stringify([to, body])
    // crypto.randomUUID is missing on plain HTTP.
    if (request !== unconfirmed.request) unconfirmed = { request, key: `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join('-')}` }
    const answer = await app.api.post(to, { ...body, idempotency_key: unconfirmed.key })
    unconfirmed = { request: '', key: '' }
    return answer
  }
}
