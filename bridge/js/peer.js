// JSON lines over the Go program's stdio. The frames are described in peer.go.

import { once } from 'node:events'

/** @import { CallOptions, Handler } from './types.js' */

const MAX_FRAME = 32 << 20
/** A frame may follow a stray print that has no newline. */
const MAX_LINE = 2 * MAX_FRAME
/** With this much unread, calls wait, and the program has CATCH_UP_MS to read it or to answer one. */
const MAX_UNREAD = MAX_FRAME
const CATCH_UP_MS = 5000
const FRAME_MARK = 0x1e
const NEWLINE = 0x0a

/** The program cannot answer. The message says why, and what to do. */
export class Unavailable extends Error {}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error)
}

/**
 * Settles as `promise` does, unless `signal` is aborted first.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(promise, signal) {
  if (!signal) return promise
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort, { once: true })
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/**
 * Runs `work` with a signal that is aborted by the options' signal or timeout.
 * @template T
 * @param {CallOptions} options
 * @param {(signal: AbortSignal | undefined) => Promise<T>} work
 */
export async function bounded({ signal, timeoutMs }, work) {
  if (timeoutMs === undefined) return work(signal)
  // AbortSignal.any would do, but its weak references slow every guarded call.
  const either = new AbortController()
  const abort = () => either.abort(signal?.reason)
  const timer = setTimeout(() => either.abort(new Unavailable(`no answer within ${timeoutMs} ms`)), timeoutMs)
  if (signal?.aborted) abort()
  signal?.addEventListener('abort', abort)
  try {
    return await work(either.signal)
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
  }
}

export class StdioPeer {
  #out
  #handlers
  #onBroken
  #closed = new AbortController()
  #lastId = 0
  /** @type {Map<number, {resolve(body: unknown): void, reject(error: unknown): void}>} */
  #waiting = new Map()
  /** @type {Map<number, AbortController>} */
  #running = new Map()
  /** @type {Buffer[]} */
  #partial = []
  #partialBytes = 0
  /** Set while too much is unread. @type {Promise<void> | undefined} */
  #backlog
  /** @type {NodeJS.Timeout | undefined} */
  #deadline
  gone = this.#closed.signal

  /**
   * @param {import('node:stream').Readable} input
   * @param {import('node:stream').Writable} out
   * @param {Map<string, Handler>} handlers
   * @param {(reason: string) => void} onBroken told when the program breaks the protocol
   */
  constructor(input, out, handlers, onBroken) {
    this.#out = out
    this.#handlers = handlers
    this.#onBroken = onBroken
    // A broken pipe means that the program has ended, which its exit reports better.
    input.on('error', () => {})
    out.on('error', () => {})
    input.on('data', (chunk) => this.#read(chunk))
  }

  /**
   * @param {string} method
   * @param {unknown} [body]
   * @param {CallOptions} [options]
   * @returns {Promise<any>}
   */
  call(method, body, options = {}) {
    return bounded(options, async (signal) => {
      while (this.#backlog) await unlessAborted(this.#backlog, signal)
      signal?.throwIfAborted()
      const id = ++this.#lastId
      this.#send({ id, method, body })
      try {
        return await unlessAborted(new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject })), signal)
      } finally {
        if (this.#waiting.delete(id)) this.#trySend({ cancel: id })
      }
    })
  }

  /**
   * @param {string} method
   * @param {unknown} [body]
   */
  notify(method, body) {
    return this.#trySend({ method, body })
  }

  /** Fails all calls, now and later, with `reason`. @param {Error} reason */
  close(reason) {
    this.#closed.abort(reason)
    for (const call of this.#waiting.values()) call.reject(reason)
    this.#waiting.clear()
    for (const request of this.#running.values()) request.abort(reason)
  }

  /** @param {object} frame */
  #send(frame) {
    this.gone.throwIfAborted()
    const line = Buffer.from(`${JSON.stringify(frame)}\n`)
    if (line.length > MAX_FRAME) throw new Error(`a message to the plugin's program is limited to ${MAX_FRAME >> 20} MiB`)
    // One write for all that this tick sends.
    if (!this.#out.writableCorked) {
      this.#out.cork()
      process.nextTick(() => this.#out.uncork())
    }
    this.#out.write(line)
    if (this.#out.writableLength > MAX_UNREAD) this.#backlog ??= this.#catchUp()
  }

  async #catchUp() {
    this.#renewDeadline()
    await once(this.#out, 'drain', { signal: this.gone }).catch(() => {}) // each call then reports why it has gone
    clearTimeout(this.#deadline)
    this.#backlog = undefined
  }

  #renewDeadline() {
    clearTimeout(this.#deadline)
    this.#deadline = setTimeout(() => this.#onBroken('stopped reading its input'), CATCH_UP_MS).unref()
  }

  /** @param {object} frame */
  #trySend(frame) {
    try {
      this.#send(frame)
      return true
    } catch {
      return false
    }
  }

  /** @param {Buffer} chunk */
  #read(chunk) {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const tail = chunk.subarray(start, end)
      this.#line(this.#partial.length ? Buffer.concat([...this.#partial.splice(0), tail]) : tail)
      this.#partialBytes = 0
      start = end + 1
    }
    if (start === chunk.length || this.gone.aborted) return
    this.#partial.push(chunk.subarray(start))
    this.#partialBytes += chunk.length - start
    if (this.#partialBytes > MAX_LINE) this.#onBroken('wrote a line without an end')
  }

  /** @param {Buffer} line */
  #line(line) {
    if (this.gone.aborted) return
    const mark = line.lastIndexOf(FRAME_MARK)
    const frame = mark < 0 ? undefined : parse(line.toString('utf8', mark + 1))
    const stray = frame ? line.subarray(0, mark) : line
    if (stray.length && !process.stderr.writableNeedDrain) console.error(String(stray))
    if (!frame) return
    if (frame.cancel) this.#running.get(frame.cancel)?.abort(new Error('cancelled'))
    else if (frame.method) void this.#answer(frame)
    else {
      const call = this.#waiting.get(frame.id)
      this.#waiting.delete(frame.id)
      if (call && this.#backlog) this.#renewDeadline()
      if (frame.error === undefined) call?.resolve(frame.body)
      else call?.reject(new Error(frame.error))
    }
  }

  /** Never rejects. @param {{id?: number, method: string, body?: unknown}} frame */
  async #answer({ id, method, body }) {
    const request = new AbortController()
    if (id) this.#running.set(id, request)
    try {
      const handler = this.#handlers.get(method)
      if (!handler) throw new Error(`the plugin's package has no method ${method}`)
      const result = await handler(body, { signal: id ? request.signal : this.gone, peer: this })
      if (id) this.#send({ id, body: result })
    } catch (error) {
      if (id) this.#trySend({ id, error: messageOf(error) })
      else console.error(`${method}: ${messageOf(error)}`)
    } finally {
      if (id) this.#running.delete(id)
    }
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
