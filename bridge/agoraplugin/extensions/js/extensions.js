// Holds the extensions that other plugins register, and calls them for Go,
// which makes every decision.

import { once } from 'node:events'
import { describeRuntime, SERVICE } from './sdk.js'

/** @import { Bridge, Handler } from '../../../js/types.js' */
/** @import { Dispatch, Extension, Progress, Registry, Runtime } from './sdk.js' */

const CANCEL_TIMEOUT_MS = 10000

/**
 * @typedef {object} Held
 * @property {Extension} extension
 * @property {Runtime} runtime
 * @property {Uint8Array | undefined} bytes
 * @property {object} described the registration of admit.go
 * @property {PromiseWithResolvers<void>} decision
 * @property {boolean} admitted
 */

/** @param {Bridge} bridge */
export function install(bridge) {
  /** @type {Map<number, Held>} */
  const held = new Map()
  const changes = new EventTarget()
  let revision = 0
  const changed = () => {
    revision++
    changes.dispatchEvent(new Event('change'))
  }

  /** @type {Registry} */
  const registry = {
    registerExtension(given, manifest, pkg) {
      const handle = revision + 1
      const entry = hold(handle, given, manifest, pkg)
      held.set(handle, entry)
      changed()
      const withdraw = () => {
        entry.decision.reject(new Error(`extension ${entry.extension.id} was withdrawn`))
        if (held.delete(handle)) changed()
      }
      return Object.assign(withdraw, { admitted: entry.decision.promise })
    },
    listExtensions: () => [...held.values()].flatMap((entry) => (entry.admitted ? [entry.extension] : [])).sort((a, b) => (a.id < b.id ? -1 : 1)),
  }
  bridge.ctx.provide(SERVICE, registry)

  bridge.handle('extensions/list', async (seen, { signal }) => {
    if (seen === revision) await once(changes, 'change', { signal })
    return { revision, registrations: [...held.values()].map((entry) => entry.described) }
  })

  /** @param {string} method @param {(entry: Held, input: any, request: Parameters<Handler>[1]) => unknown} run */
  const handle = (method, run) =>
    bridge.handle(`extensions/${method}`, ({ handle, input }, request) => {
      const entry = held.get(handle)
      if (!entry) throw new Error('it was withdrawn')
      return run(entry, input, request)
    })

  handle('read', ({ bytes }, { offset, size }) => Buffer.from(bytes?.subarray(offset, offset + size) ?? []).toString('base64'))
  handle('describe', ({ runtime }) => describeRuntime(runtime))
  handle('supports', async ({ runtime }, target) => Boolean(await runtime.supportsTarget?.(target)))
  handle('decided', (entry, refusal) => {
    entry.admitted = !refusal
    if (refusal) entry.decision.reject(new Error(refusal))
    else entry.decision.resolve()
  })
  handle('execute', ({ runtime }, /** @type {{run: number, dispatch: Dispatch}} */ { run, dispatch }, { signal, peer }) => {
    let sessionId = dispatch.session_id
    signal.addEventListener('abort', async () => {
      try {
        if (sessionId) await runtime.cancel?.(sessionId, AbortSignal.timeout(CANCEL_TIMEOUT_MS))
      } catch (error) {
        bridge.warn(`an extension could not cancel its session: ${error}`)
      }
    })
    /** @param {Progress & {details?: {session_id?: string}}} note */
    const reportProgress = (note) => {
      sessionId = note?.details?.session_id ?? sessionId
      return neverFatal(peer.call('extensions/progress', { run, note }).then(() => {}))
    }
    return runtime.execute(dispatch, forgiving(signal, bridge.warn), { reportProgress })
  })
}

/**
 * Copies what Go will judge, so that a later change to the object changes nothing.
 * @param {number} handle
 * @param {Extension} given
 * @param {object | undefined} manifest
 * @param {Uint8Array | string | undefined} pkg
 * @returns {Held}
 */
function hold(handle, given, manifest, pkg) {
  const { protocol, id, kind, capabilities, runtime } = given ?? {}
  const shape = JSON.parse(JSON.stringify({ protocol, id, kind, capabilities }))
  const bytes = pkg instanceof Uint8Array ? pkg : undefined
  const decision = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  neverFatal(decision.promise)
  const described = {
    handle,
    shape,
    hasRuntime: Boolean(runtime),
    selective: typeof runtime?.supportsTarget === 'function',
    manifest: manifest ? JSON.stringify(manifest) : '',
    packagePath: typeof pkg === 'string' ? pkg : '',
    hasBytes: Boolean(bytes),
  }
  return { extension: Object.freeze({ ...given, ...shape }), runtime: /** @type {Runtime} */ (runtime), bytes, described, decision, admitted: false }
}

/**
 * Node ends the process when a listener throws. This signal reports that instead.
 * @param {AbortSignal} source
 * @param {Bridge['warn']} warn
 */
function forgiving(source, warn) {
  const signal = AbortSignal.any([source])
  const add = signal.addEventListener.bind(signal)
  const remove = signal.removeEventListener.bind(signal)
  /** @type {WeakMap<object, EventListener>} */
  const guarded = new WeakMap()
  /** @param {any} listener */
  const guard = (listener) => {
    if (!guarded.has(listener)) {
      guarded.set(listener, async (event) => {
        try {
          await (typeof listener === 'function' ? listener.call(signal, event) : listener.handleEvent(event))
        } catch (error) {
          warn(`an extension's abort listener failed: ${error}`)
        }
      })
    }
    return /** @type {EventListener} */ (guarded.get(listener))
  }
  signal.addEventListener = (/** @type {string} */ type, /** @type {any} */ listener, /** @type {any} */ options) => add(type, listener && guard(listener), options)
  signal.removeEventListener = (/** @type {string} */ type, /** @type {any} */ listener, /** @type {any} */ options) => remove(type, listener && guard(listener), options)
  return signal
}

/**
 * A plugin that drops the promise must not end DSH.
 * @template T
 * @param {Promise<T>} promise
 */
function neverFatal(promise) {
  promise.catch(() => {})
  return promise
}
