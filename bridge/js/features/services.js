// Lets Go find and call the services of other plugins.

/** @import { Bridge, Dsh, Peer } from '../types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  /** @type {WeakMap<object, number>} */
  const instances = new WeakMap()
  let lastInstance = 0
  /** @type {(() => unknown)[]} */
  const disposers = []

  bridge.handle('service/find', (/** @type {string[]} */ names) => {
    for (const name of names) {
      const service = bridge.ctx.get(name)
      if (Object(service) !== service) continue
      // Cordis hands out a new proxy each time.
      const original = service[Symbol.for('cordis.original')] ?? service
      if (!instances.has(original)) instances.set(original, ++lastInstance)
      const protocol = typeof service.protocol === 'string' ? service.protocol : ''
      return { name, protocol, methods: methodsOf(original), instance: instances.get(original) }
    }
    return null
  })

  bridge.handle('service/call', async ({ name, method, args }, { peer }) => {
    const service = bridge.ctx.get(name)
    if (!service) return { gone: true }
    if (typeof service[method] !== 'function') throw new Error('the service has no such method')
    const value = await service[method](...withCallbacks(args, peer))
    const dispose = typeof value === 'function' ? value : typeof value?.dispose === 'function' && (() => value.dispose())
    if (!dispose) return { value }
    if (peer.gone.aborted) await dispose()
    else disposers.push(dispose)
    return {}
  })

  bridge.onGone(() => Promise.all(disposers.splice(0).map(async (dispose) => dispose())))
}

/** @param {object} service */
function methodsOf(service) {
  const names = new Set()
  for (let owner = service; owner && owner !== Object.prototype && owner !== Function.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      if (typeof value === 'function' && name !== 'constructor') names.add(name)
    }
  }
  return [...names].sort()
}

/**
 * Replaces each of Go's Callback values with a function that calls it.
 * @param {Dsh} value
 * @param {Peer} peer
 * @returns {Dsh}
 */
function withCallbacks(value, peer) {
  if (Array.isArray(value)) return value.map((item) => withCallbacks(item, peer))
  if (value === null || typeof value !== 'object') return value
  if (typeof value.$bridgeCallback === 'string' && value.$bridgeCallback.startsWith('callback/')) {
    return (/** @type {unknown[]} */ ...args) => {
      const answer = peer.call(value.$bridgeCallback, args)
      // A caller that drops the promise must not end DSH.
      answer.catch(() => {})
      return answer
    }
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withCallbacks(item, peer)]))
}
