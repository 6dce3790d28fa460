// A scrolling view of a list that grows at its end, of which only a stretch is in
// the DOM. The stretch slides as the reader scrolls. It follows the end only while
// the reader is there.
import { el } from '../dom.js'

/** The most that the drawn rows weigh together. A row weighs its characters, and `rowWeight` more. */
const capacity = 60_000
const rowWeight = 400
/** How many pixels from an edge the next rows are drawn, and how many from the end count as being there. */
const [reach, slack] = [300, 2]

/**
 * @template Row
 * @typedef {object} Painter
 * @property {(row: Row) => number} size about how many characters the row shows
 * @property {(row: Row) => {element: HTMLElement, update: () => void}} draw `update` is called whenever the row may have changed
 */

/** @template Row */
export class Scroller {
  #list = el('div', { className: 'transcript-rows' })
  element = el('div', { className: 'transcript-scroller', tabIndex: 0, role: 'group' }, this.#list)

  /** @type {Map<number, ReturnType<Painter<Row>['draw']>>} by the row's index */
  #drawn = new Map()
  #from = 0
  #to = 0
  #following = true
  /** Where we last scrolled to. Any other position is the reader's doing. */
  #top = 0
  #rows
  #painter
  #onMove

  /**
   * @param {Row[]} rows
   * @param {Painter<Row>} painter
   * @param {(place: {atStart: boolean, atEnd: boolean}) => void} onMove
   */
  constructor(rows, painter, onMove) {
    this.#rows = rows
    this.#painter = painter
    this.#onMove = onMove
    this.element.addEventListener('scroll', () => this.#scrolled())
    // Whoever unfolds a row means to read it. A row that is drawn open toggles too, but is not clicked.
    this.element.addEventListener('click', ({ target }) => {
      const row = target instanceof Element && target.closest('details:not([open])')
      if (row) row.addEventListener('toggle', () => { this.#following = false }, { once: true })
    })
    const resizes = new ResizeObserver(() => this.#settle())
    resizes.observe(this.#list)
    resizes.observe(this.element)
  }

  /** Shows what has been added to the rows, or has changed in them. */
  update() {
    this.#noticeReader()
    if (this.#following) this.#show(this.#extent(this.#rows.length, -1, capacity), this.#rows.length)
    else this.#show(this.#from, Math.max(this.#to, this.#extent(this.#from, 1, capacity)))
    for (const row of this.#drawn.values()) row.update()
    this.#settle()
  }

  toStart() {
    this.#following = false
    this.#show(0, this.#extent(0, 1, capacity))
    this.#scrollTo(0)
    this.#settle()
  }

  toEnd() {
    this.#top = this.element.scrollTop
    this.#following = true
    this.update()
  }

  get #below() {
    return this.element.scrollHeight - this.element.scrollTop - this.element.clientHeight
  }

  get #atEnd() {
    return this.#to === this.#rows.length && this.#below <= slack
  }

  /** A scroll event comes a frame late, so an update looks for itself. */
  #noticeReader() {
    if (this.element.scrollTop === this.#top) return
    const up = this.element.scrollTop < this.#top
    this.#top = this.element.scrollTop
    if (this.#below <= slack) this.#following ||= this.#to === this.#rows.length
    else if (up) this.#following = false
  }

  #scrolled() {
    this.#noticeReader()
    if (!this.#following && this.element.scrollTop < reach && this.#from > 0) {
      const from = this.#extent(this.#from, -1, capacity / 4)
      this.#slide(this.#from, from, Math.max(this.#from + 1, this.#extent(from, 1, capacity)))
    } else if (this.#below < reach && this.#to < this.#rows.length) {
      const to = this.#extent(this.#to, 1, capacity / 4)
      this.#slide(this.#to - 1, Math.min(this.#to - 1, this.#extent(to, -1, capacity)), to)
    }
    this.#report()
  }

  /**
   * Shows another stretch, and keeps the row at `anchor` where it is on the screen.
   * @param {number} anchor
   * @param {number} from
   * @param {number} to
   */
  #slide(anchor, from, to) {
    const place = () => this.#drawn.get(anchor)?.element.getBoundingClientRect().top ?? 0
    const before = place()
    this.#show(from, to)
    const moved = place() - before
    this.#scrollTo(this.element.scrollTop + moved)
  }

  #settle() {
    this.#noticeReader()
    if (this.#following) this.#scrollTo(this.element.scrollHeight)
    else this.#following = this.#atEnd
    this.#report()
  }

  #report() {
    this.#onMove({ atStart: this.#from === 0 && this.element.scrollTop <= slack, atEnd: this.#atEnd })
  }

  /** @param {number} top */
  #scrollTo(top) {
    this.element.scrollTop = top
    this.#top = this.element.scrollTop
  }

  /**
   * Returns the other end of a stretch of this weight.
   * @param {number} edge
   * @param {1 | -1} direction
   * @param {number} weight
   */
  #extent(edge, direction, weight) {
    for (; weight > 0; edge += direction) {
      const row = this.#rows[direction > 0 ? edge : edge - 1]
      if (!row) break
      weight -= rowWeight + this.#painter.size(row)
    }
    return edge
  }

  /**
   * Draws these rows and no others. Those that stay are not touched.
   * @param {number} from
   * @param {number} to
   */
  #show(from, to) {
    for (const [i, { element }] of this.#drawn) {
      if (i >= from && i < to) continue
      element.remove()
      this.#drawn.delete(i)
    }
    /** @type {HTMLElement | null} */
    let next = null
    for (let i = to - 1; i >= from; i--) {
      const row = this.#drawn.get(i) ?? this.#painter.draw(/** @type {Row} */ (this.#rows[i]))
      if (!this.#drawn.has(i)) this.#list.insertBefore(row.element, next)
      this.#drawn.set(i, row)
      next = row.element
    }
    this.#from = from
    this.#to = to
  }
}
