// Keeps the Go program running, and knows why when it is not.

import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { bounded, messageOf, StdioPeer, Unavailable, unlessAborted } from './peer.js'

/** @import { Bridge, Dsh, Handler, Manifest, Peer } from './types.js' */

const BOOT_WAIT_MS = 3000
const HELLO_TIMEOUT_MS = 15000
const SETUP_GRACE_MS = 1000
const KILL_AFTER_MS = 4000
const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30000

/**
 * @typedef {object} Options
 * @property {Manifest} manifest
 * @property {Dsh} config the row's config
 * @property {{profile: string}} host
 * @property {() => Promise<unknown>} booted settles when DSH has loaded all plugins
 * @property {(message: string) => void} warn
 * @property {() => void} recovered
 */

/** One run of the program. */
class Run {
  greeted = deferred()
  ready = deferred()
  /** Resolves with the reason once the program is of no more use. */
  failed = deferred()
  exited = deferred()
  /** @type {Unavailable | undefined} */
  failure
  /** Whether the program serves its settings, which it does even after a failure. */
  configured = false
  /** @type {import('node:child_process').ChildProcess | undefined} */
  child
  /** @type {StdioPeer | undefined} */
  peer

  /** The first reason stands. @param {Unavailable} reason */
  fail(reason) {
    this.failure ??= reason
    this.failed.resolve()
    return this.failure
  }

  async stop() {
    this.peer?.notify('stop')
    const timer = setTimeout(() => this.child?.kill('SIGKILL'), KILL_AFTER_MS)
    await this.exited.promise
    clearTimeout(timer)
  }
}

export class Supervisor {
  /** @type {Map<string, Handler>} */
  handlers = new Map()
  /** @type {((peer: Peer) => unknown)[]} */
  goneListeners = []
  #options
  #run = new Run()
  #disposed = new AbortController()
  #loop = Promise.resolve()

  /** @param {Options} options */
  constructor(options) {
    this.#options = options
    this.handlers.set('warn', (message) => options.warn(message))
    this.handlers.set('failed', (message) => this.#run.fail(this.#unavailable(message)))
    this.handlers.set('configured', () => {
      this.#run.configured = true
    })
  }

  /** Resolves when DSH's boot may go on: the program is ready, has failed, or is slow to greet. */
  async start() {
    const run = this.#run
    this.#loop = this.#keepRunning().catch((error) => this.#options.warn(messageOf(error)))
    const silent = sleep(BOOT_WAIT_MS, undefined, { ref: false })
    await Promise.race([run.greeted.promise, run.failed.promise, silent])
    if (run.greeted.done) await Promise.race([run.ready.promise, run.failed.promise])
  }

  async stop() {
    this.#disposed.abort()
    this.#run.fail(this.#unavailable('the plugin is stopping'))
    await this.#loop
  }

  /** @type {Bridge['call']} */
  call(method, body, options = {}) {
    return bounded(options, async (signal) => {
      const run = this.#run
      if (!run.ready.done) await unlessAborted(Promise.race([run.ready.promise, run.failed.promise]), signal)
      if (!run.peer || (run.failure && !(options.onceConfigured && run.configured))) throw run.failure
      return run.peer.call(method, body, { signal })
    })
  }

  async #keepRunning() {
    const { signal } = this.#disposed
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(2 * delay, LAST_RETRY_MS)) {
      const run = this.#run
      const began = performance.now()
      const released = this.#launch(run)
      await run.failed.promise
      if (!signal.aborted) this.#options.warn(messageOf(run.failure))
      if (run.ready.done && performance.now() - began > LAST_RETRY_MS) delay = FIRST_RETRY_MS
      await sleep(delay, undefined, { signal, ref: false }).catch(() => {})
      await run.stop()
      await released
      if (signal.aborted) return
      this.#run = new Run()
    }
  }

  /** Resolves when the program has ended and the features have let go of it. @param {Run} run */
  async #launch(run) {
    const { manifest, config } = this.#options
    const { program = manifest.program.path, args = manifest.program.args } = config?.bridge ?? {}
    /** @param {string} what */
    const broken = (what) => run.fail(this.#unavailable(`its program ${program} ${what}. ${this.#fix()}`))
    try {
      // In a group of its own, so that Ctrl-C reaches it only as DSH's orderly stop.
      const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], detached: process.platform !== 'win32', windowsHide: true })
      /** @param {Error} reason */
      const ended = (reason) => {
        run.peer?.close(reason)
        child.stdin?.destroy()
        child.stdout?.destroy()
        run.exited.resolve()
      }
      /** @param {string} what */
      const kill = (what) => {
        run.peer?.close(broken(what))
        child.kill('SIGKILL')
      }
      child.on('error', (error) => ended(broken(`cannot be started (${'code' in error ? error.code : error.message})`)))
      child.on('exit', (code, signal) => {
        const what = signal ? `was ended by ${signal}` : `exited with status ${code}`
        const reason = () => (run.greeted.done ? run.fail(this.#unavailable(`its program ${program} ${what}, and is being started again. If this goes on, see DSH's standard error`)) : broken(what))
        // Its last words may still be in the pipe, which a grandchild may hold open.
        const timer = setTimeout(() => ended(reason()), 100)
        child.once('close', () => {
          clearTimeout(timer)
          ended(reason())
        })
      })
      run.child = child
      if (child.pid) {
        run.peer = new StdioPeer(child.stdout, child.stdin, this.handlers, kill)
        void this.#handshake(run, run.peer, kill)
      }
    } catch (error) {
      broken(`cannot be started (${messageOf(error)})`)
      run.exited.resolve()
    }
    await run.exited.promise
    const { peer } = run
    if (!peer) return
    const released = this.goneListeners.map(async (listener) => listener(peer))
    const reported = released.map((done) => done.catch((error) => this.#options.warn(messageOf(error))))
    await Promise.race([Promise.all(reported), sleep(KILL_AFTER_MS, undefined, { ref: false })])
  }

  /**
   * Never rejects.
   * @param {Run} run
   * @param {Peer} peer
   * @param {(what: string) => void} kill
   */
  async #handshake(run, peer, kill) {
    const { manifest, config, host, booted, recovered } = this.#options
    const hello = await peer.call('hello', {}, { timeoutMs: HELLO_TIMEOUT_MS }).catch(() => undefined)
    if (run.failure) return
    if (!hello) return kill('does not answer as a plugin does')
    if (hello.protocol !== manifest.protocol) return kill(`speaks protocol ${hello.protocol}, but the installed package speaks ${manifest.protocol}`)
    if (hello.digest !== manifest.digest) return kill('is another version than the one that generated the installed package')
    run.greeted.resolve()
    try {
      await peer.call('setup', { host, config }, { timeoutMs: manifest.declaration.setupTimeoutMs + SETUP_GRACE_MS })
      run.ready.resolve()
      await Promise.race([booted().catch(() => {}), sleep(HELLO_TIMEOUT_MS, undefined, { ref: false })])
      peer.notify('booted')
      await sleep(LAST_RETRY_MS, undefined, { ref: false })
      if (!run.failure) recovered()
    } catch (error) {
      run.fail(this.#unavailable(error instanceof Unavailable ? `its setup gave ${error.message}` : messageOf(error)))
    }
  }

  #fix() {
    const { manifest, config, host } = this.#options
    if (config?.bridge) return `Check "bridge: {program, args}" in the row ${manifest.declaration.id}, or remove it`
    return `To fix this, ${manifest.fix.replaceAll('$PROFILE', host.profile || 'web')}, then restart DSH`
  }

  /** @param {string} reason */
  #unavailable(reason) {
    return new Unavailable(`${this.#options.manifest.declaration.package} is not running: ${reason}`)
  }
}

function deferred() {
  const { promise, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  const signal = {
    promise,
    done: false,
    resolve() {
      signal.done = true
      resolve()
    },
  }
  return signal
}
