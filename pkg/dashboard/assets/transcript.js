// The live transcript of a dispatch: its last attempt, with the earlier ones folded above it.
import { Log } from './transcript/log.js'
import { painterFor } from './transcript/rows.js'
import { Scroller } from './transcript/scroller.js'
import t from './transcript/transcript.strings.js'
import { button, el, failure, icon, keep, patch, path } from './ui.js'

/** How many events are taken in between two turns of the browser. */
const pageEvents = 5000
/** How many of a long log's last events are shown while the rest is read. */
const previewEvents = 200

/** @param {import('./transcript/log.js').Attempt} attempt */
function attemptView(attempt) {
  /** The button goes away, and must not take the focus with it. @param {() => void} move */
  const jump = (move) => () => {
    scroller.element.focus({ preventScroll: true })
    move()
  }
  const toStart = button(t('toStart'), jump(() => scroller.toStart()), { small: true, hidden: true })
  const toEnd = button(t('toEnd'), jump(() => scroller.toEnd()), { small: true, hidden: true })
  const scroller = new Scroller(attempt.rows, painterFor(attempt), ({ atStart, atEnd }) => {
    toStart.hidden = atStart || atEnd
    toEnd.hidden = atEnd
  })
  scroller.element.ariaLabel = t('attempt', { n: attempt.number })
  return { scroller, element: el('div', { className: 'transcript-attempt' }, scroller.element, el('div', { className: 'transcript-jumps' }, toStart, toEnd)) }
}

/**
 * Returns an element that reads the log, and follows it to its end. Draw it with keep().
 * @param {import('./ui.js').App} app
 * @param {string} id of the dispatch
 * @param {() => void} changed is called after events that also change the dispatch itself
 */
export function transcript(app, id, changed) {
  const log = new Log()
  const element = el('div', { className: 'transcript' }, placeholder(t('loading')))
  /** Of the last attempt, and the earlier ones that are unfolded. @type {Map<number, ReturnType<typeof attemptView>>} */
  const views = new Map()
  /** @type {Set<number>} */
  const unfolded = new Set()
  let ended = false

  /** @param {import('./transcript/log.js').Attempt} attempt */
  function view(attempt) {
    const made = views.get(attempt.number) ?? attemptView(attempt)
    views.set(attempt.number, made)
    return keep(made.element)
  }

  /** @param {import('./transcript/log.js').Attempt} attempt */
  const folded = (attempt) => el('details', {
    className: 'disclosure transcript-earlier',
    key: attempt.number,
    ontoggle({ currentTarget }) {
      if (/** @type {HTMLDetailsElement} */ (currentTarget).open) unfolded.add(attempt.number)
      else unfolded.delete(attempt.number)
      draw()
    },
  }, el('summary', {}, icon('next'), t('lostAttempt', { n: attempt.number, reason: attempt.lost })),
  unfolded.has(attempt.number) && view(attempt))

  function draw() {
    for (const { number } of log.earlier) if (!unfolded.has(number)) views.delete(number)
    patch(element, log.earlier.map(folded), log.current.rows.length > 0 ? view(log.current) : placeholder(t(ended ? 'silent' : 'nothingYet')))
    for (const { scroller } of views.values()) scroller.update()
  }

  /** @param {number} last the number of the log's last event */
  async function previewOf(last) {
    const tail = new Log()
    const { events } = await app.api.get(path`runtime-dispatches/${id}/log`, { after: Math.max(0, last - previewEvents), limit: previewEvents })
    for (const event of events) tail.add(event)
    return attemptView(tail.current)
  }

  // Stops at the end that it first saw, or a fast agent would keep it from ever drawing.
  async function read() {
    let goal = Number.POSITIVE_INFINITY
    let notable = false
    /** @type {ReturnType<typeof attemptView> | undefined} */
    let preview
    while (log.cursor < goal) {
      const page = await app.api.get(path`runtime-dispatches/${id}/log`, { after: log.cursor, limit: pageEvents })
      for (const event of page.events) {
        log.add(event)
        notable ||= !['text', 'thinking', 'tool_call', 'tool_result'].includes(event.type)
      }
      ended = page.ended
      goal = page.events.length > 0 ? Math.min(goal, page.last_event) : 0
      if (log.cursor < goal && views.size === 0) {
        preview ??= await previewOf(goal)
        patch(element, keep(preview.element), placeholder(t('reading', { read: log.cursor, all: goal })))
        preview.scroller.update()
      }
    }
    draw()
    if (notable) changed()
    if (ended) stop()
  }

  const stop = app.follow(id, () => log.cursor, read, (error) => element.replaceChildren(failure(error)))
  return element
}

/** @param {string} text */
const placeholder = (text) => el('p', { className: 'transcript-placeholder quiet' }, text)
