// Keeps the Go program running, and knows why when it is not.

import { setTimeout as sleep } from 'node:timers/promises'
import { bounded, messageOf, Unavailable, unlessAborted } from './peer.js'
import { Run } from './run.js'

/** @import { Bridge, Dsh, Handler, Manifest, Peer } from './types.js' */

const BOOT_WAIT_MS = 3000
const HELLO_TIMEOUT_MS = 15000
const SETUP_GRACE_MS = 1000
const OTHER_PLUGINS_WAIT_MS = 15000
const RELEASE_WAIT_MS = 4000
const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30000
/** A run that lasts this long resets the backoff and the warnings. */
const STEADY_MS = 30000

/**
 * @typedef {object} Options
 * @property {Manifest} manifest
 * @property {Dsh} config the row's config
 * @property {{profile: string}} host
 * @property {() => Promise<unknown>} booted settles when DSH has loaded all plugins
 * @property {(message: string) => void} warn
 * @property {() => void} forgetWarnings
 */

export class Supervisor {
  /** @type {Map<string, Handler>} */
  handlers = new Map()
  /** @type {((peer: Peer) => unknown)[]} */
  goneListeners = []
  #options
  #run
  #disposed = new AbortController()
  #loop = Promise.resolve()

  /** @param {Options} options */
  constructor(options) {
    this.#options = options
    this.#run = this.#newRun()
    this.handlers.set('warn', (message) => options.warn(message))
    this.handlers.set('failed', (message) => this.#run.fail(message))
    this.handlers.set('configured', () => {
      this.#run.configured = true
    })
  }

  /** Resolves when DSH's boot may go on: the program is ready, has failed, or is slow to greet. */
  async start() {
    const run = this.#run
    this.#loop = this.#keepRunning().catch((error) => this.#options.warn(messageOf(error)))
    await Promise.race([run.greeted.promise, run.failed.promise, pause(BOOT_WAIT_MS)])
    if (run.greeted.reached) await Promise.race([run.ready.promise, run.failed.promise])
  }

  async stop() {
    this.#disposed.abort()
    this.#run.fail('the plugin is stopping')
    await this.#loop
  }

  /** @type {Bridge['call']} */
  call(method, body, options = {}) {
    return bounded(options, async (signal) => {
      const run = this.#run
      if (!run.ready.reached) await unlessAborted(Promise.race([run.ready.promise, run.failed.promise]), signal)
      if (!run.peer || (run.failure && !(options.onceConfigured && run.configured))) throw run.failure
      try {
        return await run.peer.call(method, body, { signal })
      } catch (error) {
        // A card that is saved just as a failed run gives way goes to the next one.
        if (!(options.onceConfigured && run.replaced && error instanceof Unavailable)) throw error
        await unlessAborted(run.replaced, signal)
        if (this.#run === run) throw error
        return this.call(method, body, { ...options, signal })
      }
    })
  }

  #newRun() {
    const { manifest, config, host } = this.#options
    const { program: path = manifest.program.path, args = manifest.program.args } = config?.bridge ?? {}
    const fix = config?.bridge
      ? `Check "bridge: {program, args}" in the row ${manifest.declaration.id}, or remove it`
      : `To fix this, ${manifest.fix.replaceAll('$PROFILE', host.profile || 'web')}, then restart DSH`
    return new Run(manifest.declaration.package, { path, args }, fix)
  }

  async #keepRunning() {
    const { signal } = this.#disposed
    for (let delay = FIRST_RETRY_MS; !signal.aborted; delay = Math.min(2 * delay, LAST_RETRY_MS)) {
      const run = this.#run
      const began = performance.now()
      const released = this.#serve(run)
      await run.failed.promise
      if (run.ready.reached && performance.now() - began > STEADY_MS) {
        delay = FIRST_RETRY_MS
        this.#options.forgetWarnings()
      }
      const report = () => signal.aborted || this.#options.warn(messageOf(run.failure))
      // Ctrl-C stops the program just before DSH stops us, and that is no fault.
      if (run.child?.exitCode !== 0) report()
      await pause(delay, signal)
      report()
      const { promise, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
      run.replaced = promise
      await run.stop()
      await released
      if (!signal.aborted) this.#run = this.#newRun()
      resolve()
    }
  }

  /** Resolves when the program has ended and the features have let go of it. @param {Run} run */
  async #serve(run) {
    run.start(this.handlers)
    const { peer } = run
    if (!peer) return
    void this.#handshake(run, peer)
    await run.exited.promise
    const released = this.goneListeners.map(async (listener) => {
      try {
        await listener(peer)
      } catch (error) {
        this.#options.warn(messageOf(error))
      }
    })
    await Promise.race([Promise.all(released), pause(RELEASE_WAIT_MS)])
  }

  /** Never rejects. @param {Run} run @param {Peer} peer */
  async #handshake(run, peer) {
    const { manifest, config, host, booted } = this.#options
    const hello = await peer.call('hello', {}, { timeoutMs: HELLO_TIMEOUT_MS }).catch(() => undefined)
    if (run.failure) return
    if (!hello) return run.kill('does not answer as a plugin does')
    if (hello.protocol !== manifest.protocol) return run.kill(`speaks protocol ${hello.protocol}, but the installed package speaks ${manifest.protocol}`)
    if (hello.digest !== manifest.digest) return run.kill('is another version than the one that generated the installed package')
    run.greeted.reach()
    try {
      await peer.call('setup', { host, config }, { timeoutMs: manifest.declaration.setupTimeoutMs + SETUP_GRACE_MS })
      run.ready.reach()
      await Promise.race([booted().catch(() => {}), pause(OTHER_PLUGINS_WAIT_MS)])
      peer.notify('booted')
    } catch (error) {
      run.fail(error instanceof Unavailable ? `its setup gave ${error.message}` : messageOf(error))
    }
  }
}

/** Ends early with `signal`, and does not keep DSH alive. @param {number} ms @param {AbortSignal} [signal] */
function pause(ms, signal) {
  return sleep(ms, undefined, { signal, ref: false }).catch(() => {})
}
