// One run of the Go program: its process, and the connection to it.

import { spawn } from 'node:child_process'
import { messageOf, StdioPeer, Unavailable } from './peer.js'

/** @import { Handler, Manifest } from './types.js' */

const KILL_AFTER_MS = 4000
const LAST_WORDS_MS = 100

export class Run {
  /** The program is the one that the package expects. */
  greeted = milestone()
  /** Its Setup has succeeded. */
  ready = milestone()
  /** It is of no more use, though it may still be running. */
  failed = milestone()
  exited = milestone()
  /** @type {Unavailable | undefined} */
  failure
  /** Whether it serves its settings, which it does even after a failure. */
  configured = false
  /** Set once it is told to stop, and settles when the next run has its place. @type {Promise<void> | undefined} */
  replaced
  /** @type {import('node:child_process').ChildProcess | undefined} */
  child
  /** @type {StdioPeer | undefined} */
  peer
  #name
  #program
  #fix

  /**
   * @param {string} name the package's
   * @param {Manifest['program']} program
   * @param {string} fix what to do about a program that is not the right one
   */
  constructor(name, program, fix) {
    this.#name = name
    this.#program = program
    this.#fix = fix
  }

  /** @param {Map<string, Handler>} handlers */
  start(handlers) {
    try {
      const child = spawn(this.#program.path, this.#program.args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true })
      this.child = child
      child.on('error', (error) => this.#ended(`cannot be started (${'code' in error ? error.code : error.message})`))
      child.on('exit', (code, signal) => {
        const ended = () => this.#ended(signal ? `was ended by ${signal}` : `exited with status ${code}`)
        // Answers may still be in the pipe, but a grandchild could keep it from closing.
        child.once('close', ended)
        setTimeout(ended, LAST_WORDS_MS)
      })
      if (child.pid) this.peer = new StdioPeer(child.stdout, child.stdin, handlers, (what) => this.kill(what))
    } catch (error) {
      this.#ended(`cannot be started (${messageOf(error)})`)
    }
  }

  /** The first reason stands. @param {string} reason */
  fail(reason) {
    this.failure ??= new Unavailable(`${this.#name} is not running: ${reason}`)
    this.failed.reach()
    return this.failure
  }

  /** @param {string} what the program did wrong */
  kill(what) {
    this.#blame(what)
    this.child?.kill('SIGKILL')
  }

  async stop() {
    this.peer?.notify('stop')
    const timer = setTimeout(() => this.child?.kill('SIGKILL'), KILL_AFTER_MS)
    await this.exited.promise
    clearTimeout(timer)
  }

  /** @param {string} what */
  #blame(what) {
    const next = this.greeted.reached ? "It is being started again; if this goes on, see DSH's standard error" : this.#fix
    const failure = this.fail(`its program ${this.#program.path} ${what}. ${next}`)
    this.peer?.close(failure)
  }

  /** @param {string} what */
  #ended(what) {
    this.#blame(what)
    this.child?.stdin?.destroy()
    this.child?.stdout?.destroy()
    this.exited.reach()
  }
}

function milestone() {
  const { promise, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())
  return {
    promise,
    reached: false,
    reach() {
      this.reached = true
      resolve()
    },
  }
}
