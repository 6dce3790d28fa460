// Turns a dispatch's events into the rows that a person reads. It touches no DOM,
// and an event costs the same however long the log is.
import { Cutter } from '../markdown/pieces.js'

/**
 * @typedef {object} LogEvent An agora.Event.
 * @property {number} seq
 * @property {string} type
 * @property {string} at
 * @property {number} [attempt]
 * @property {string} [text]
 * @property {string} [tool]
 * @property {string} [call_id]
 * @property {boolean} [is_error]
 * @property {number} [turn]
 * @property {number} [step]
 * @property {string} [reason]
 * @property {any} [ask]
 * @property {any} [outcome]
 *
 * @typedef {{kind: 'text', piece: import('../markdown/pieces.js').Piece}} TextRow
 * @typedef {{kind: 'thinking' | 'steer' | 'late', text: string}} SaidRow
 * @typedef {{kind: 'tool', tool: string, call?: LogEvent, result?: LogEvent}} ToolRow
 * @typedef {{kind: 'ask', ask: any}} AskRow
 * @typedef {{kind: 'requeued' | 'resumed' | 'answer', at: string, reason?: string}} NoteRow
 * @typedef {(TextRow | SaidRow | ToolRow | AskRow | NoteRow) & {open?: boolean}} Row `open` is the reader's: whether it is unfolded.
 */

/** The rows of one attempt. Rows are only ever added at the end. */
export class Attempt {
  /** @type {Row[]} */
  rows = []
  /** Why it lost its lease, unless it came back. */
  lost = ''

  #over = false
  /** The text that is streaming in, and the step of the agent that writes it. @type {{cutter: Cutter, step: string} | undefined} */
  #writing
  /** The text events so far, to tell whether the answer has been seen. */
  #said = ''
  /** Calls that have no result, by their id or else their tool. @type {Map<string, {rows: ToolRow[], answered: number}>} */
  #calls = new Map()
  /** @type {Map<string, AskRow>} */
  #asks = new Map()

  /** @param {number} number */
  constructor(number) {
    this.number = number
  }

  /** Whether its agent is no longer known to be at work. */
  get stopped() {
    return this.#over || this.lost !== ''
  }

  /** @param {LogEvent} event */
  add(event) {
    const { at, text = '', reason = '' } = event
    switch (event.type) {
      case 'text':
        this.#said += text
        return this.#write(text, `${event.turn}.${event.step}`)
      case 'thinking':
        return this.#push({ kind: 'thinking', text })
      case 'steered':
        return this.#push({ kind: 'steer', text })
      case 'tool_call':
        return this.#call(event)
      case 'tool_result':
        return this.#result(event)
      case 'asked':
      case 'settled':
        return this.#ask(event.ask)
      case 'turn_end':
        return this.#endText()
      case 'requeued':
        this.lost = reason
        return this.#push({ kind: 'requeued', at, reason })
      case 'resumed':
        this.lost = ''
        return this.#push({ kind: 'resumed', at })
      case 'late_result':
        return this.#push({ kind: 'late', text: answerOf(event.outcome) || (event.outcome?.error ?? '') })
      case 'finished':
        return this.#finish(event)
    }
  }

  end() {
    this.#endText()
    this.#over = true
  }

  /** @param {Row} row */
  #push(row) {
    this.#endText()
    this.rows.push(row)
  }

  /**
   * @param {string} text
   * @param {string} step
   */
  #write(text, step) {
    if (this.#writing?.step !== step) this.#endText()
    this.#writing ??= { step, cutter: new Cutter((piece) => this.rows.push({ kind: 'text', piece })) }
    this.#writing.cutter.write(text)
  }

  #endText() {
    this.#writing?.cutter.end()
    this.#writing = undefined
  }

  /** @param {LogEvent} call */
  #call(call) {
    /** @type {ToolRow} */
    const row = { kind: 'tool', tool: call.tool ?? '', call }
    const waiting = this.#calls.get(callKey(call)) ?? { rows: [], answered: 0 }
    waiting.rows.push(row)
    this.#calls.set(callKey(call), waiting)
    this.#push(row)
  }

  /** @param {LogEvent} result */
  #result(result) {
    const waiting = this.#calls.get(callKey(result))
    const row = waiting?.rows[waiting.answered++]
    if (row) row.result = result
    else this.#push({ kind: 'tool', tool: result.tool ?? '', result })
    if (waiting?.answered === waiting?.rows.length) this.#calls.delete(callKey(result))
  }

  /** @param {any} ask */
  #ask(ask) {
    const row = this.#asks.get(ask.id)
    if (row) {
      row.ask = { ...row.ask, ...ask } // only the first event has the inquiry
      return
    }
    /** @type {AskRow} */
    const asked = { kind: 'ask', ask }
    this.#asks.set(ask.id, asked)
    this.#push(asked)
  }

  /**
   * Adds the answer, unless the agent has streamed it.
   * @param {LogEvent} event
   */
  #finish({ at, outcome }) {
    const answer = answerOf(outcome).trim()
    const said = this.#said.trim()
    if (!said.endsWith(answer) && !(said && outcome.result_envelope?.truncated)) {
      if (this.rows.length > 0) this.#push({ kind: 'answer', at })
      this.#write(answer, 'answer')
    }
    this.#said = ''
    this.end()
  }
}

const callKey = (/** @type {LogEvent} */ event) => (event.call_id ? `id ${event.call_id}` : `tool ${event.tool}`)

/**
 * Workers older than dsh-agora 0.5 send no envelope.
 * @param {any} outcome
 * @returns {string}
 */
function answerOf(outcome) {
  const answer = outcome?.result_envelope?.answer ?? outcome?.result?.answer
  return typeof answer === 'string' ? answer : ''
}

/** What has been read of a dispatch's log. */
export class Log {
  /** The number of the last event that was added. */
  cursor = 0
  /** The last attempt. Until the first begins, it stands in for that one. */
  current = new Attempt(1)
  /** @type {Attempt[]} */
  earlier = []

  /**
   * Adds the next event. One that has been added before is skipped.
   * @param {LogEvent} event
   */
  add(event) {
    if (event.seq <= this.cursor) return
    this.cursor = event.seq
    const number = event.attempt ?? 0
    if (event.type === 'started' && number > this.current.number) {
      this.current.end()
      this.earlier.push(this.current)
      this.current = new Attempt(number)
    }
    const earlier = event.type !== 'finished' && this.earlier.find((attempt) => attempt.number === number)
    ;(earlier || this.current).add(event)
  }
}
