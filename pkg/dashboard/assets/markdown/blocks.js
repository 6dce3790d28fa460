// The blocks of Markdown. Each line is read once for each list or quote that it is in.
import { el } from '../dom.js'
import { inline } from './inline.js'
import { closesFence, isTableRule, opensFence } from './pieces.js'

/** Lists and quotes below this depth are shown as they were written. */
const maxDepth = 8

const headingMark = /^ {0,3}(#{1,6})[ \t]+(?=\S)/
const quoteMark = /^ {0,3}> ?/
const itemMark = /^( *)(?:[-*+]|(\d{1,9})[.)])[ \t]/

const indentOf = (/** @type {string} */ line) => line.search(/[^ ]|$/)
const outdent = (/** @type {string} */ line, /** @type {number} */ by) => line.slice(Math.min(by, indentOf(line)))
const isRule = (/** @type {string} */ line) => /^(?:-{3,}|\*{3,}|_{3,})$/.test(line.replace(/\s/g, ''))

/** @typedef {(text: string, language: string) => HTMLElement} DrawCode */

/**
 * Returns the elements for a text.
 * @param {string} text
 * @param {DrawCode} drawCode
 */
export const blocks = (text, drawCode) =>
  new Reader(
    text.split(/\r?\n/).map((line) => line.replace(/^\t+/, (tabs) => '    '.repeat(tabs.length))),
    drawCode,
    0,
  ).all()

class Reader {
  #at = 0

  /**
   * @param {string[]} lines
   * @param {DrawCode} drawCode
   * @param {number} depth
   */
  constructor(lines, drawCode, depth) {
    this.lines = lines
    this.drawCode = drawCode
    this.depth = depth
  }

  /** @returns {HTMLElement[]} */
  all() {
    const result = []
    while (this.#at < this.lines.length) {
      if (this.#line.trim()) result.push((this.#blockHere() ?? this.#paragraph).call(this))
      else this.#at++
    }
    return result
  }

  get #line() {
    return this.lines[this.#at] ?? ''
  }

  /** @returns {(() => HTMLElement) | undefined} what reads the block that starts here, unless that is a paragraph */
  #blockHere() {
    const line = this.#line
    if (opensFence(line)) return this.#code
    if (headingMark.test(line)) return this.#heading
    if (isRule(line)) return this.#rule
    if (this.depth < maxDepth && quoteMark.test(line)) return this.#quote
    if (this.depth < maxDepth && itemMark.test(line)) return this.#list
    if (line.includes('|') && isTableRule(this.lines[this.#at + 1] ?? '')) return this.#table
  }

  /** @param {(line: string) => boolean} belongs */
  #takeWhile(belongs) {
    const from = this.#at
    while (this.#at < this.lines.length && belongs(this.#line)) this.#at++
    return this.lines.slice(from, this.#at)
  }

  #take() {
    return this.lines[this.#at++] ?? ''
  }

  /** @param {string[]} lines */
  #nested(lines) {
    return new Reader(lines, this.drawCode, this.depth + 1).all()
  }

  #paragraph() {
    const lines = [this.#take(), ...this.#takeWhile((line) => line.trim() !== '' && !this.#blockHere())]
    return el('p', {}, ...inline(lines.join('\n')))
  }

  /** An agent's headings rank below those of the page. */
  #heading() {
    const line = this.#take()
    const [mark = '', hashes = ''] = headingMark.exec(line) ?? []
    return el(hashes.length <= 2 ? 'h3' : 'h4', {}, ...inline(line.slice(mark.length).replace(/ #+ *$/, '')))
  }

  #rule() {
    this.#at++
    return el('hr')
  }

  #code() {
    const fence = /** @type {import('./pieces.js').Fence} */ (opensFence(this.#take()))
    const lines = this.#takeWhile((line) => !closesFence(line, fence))
    this.#at++
    return this.drawCode(lines.map((line) => outdent(line, fence.indent)).join('\n'), fence.language)
  }

  #quote() {
    const lines = this.#takeWhile((line) => quoteMark.test(line))
    return el('blockquote', {}, ...this.#nested(lines.map((line) => line.replace(quoteMark, ''))))
  }

  #list() {
    const start = itemMark.exec(this.#line)?.[2]
    const list = start ? el('ol', { start: Number(start) }) : el('ul')
    for (;;) {
      const [mark, indent = '', number] = itemMark.exec(this.#line) ?? []
      if (!mark || Boolean(number) !== Boolean(start) || isRule(this.#line)) return list
      const first = this.#take().slice(mark.length)
      const rest = this.#takeWhile((line) => !line.trim() || indentOf(line) >= indent.length + 2)
      const task = first.replace(/^\[([ xX])\] /, (_, tick) => (tick === ' ' ? '☐ ' : '☑ '))
      list.append(el('li', {}, ...this.#nested([task, ...rest.map((line) => outdent(line, mark.length))])))
    }
  }

  #table() {
    const head = this.#take()
    const aligns = cellsOf(this.#take()).map((rule) => (rule.endsWith(':') ? (rule.startsWith(':') ? 'center' : 'right') : ''))
    // Short rows are not filled up: that would let a small text make a huge table.
    const row = (/** @type {'th' | 'td'} */ tag, /** @type {string} */ line) =>
      el('tr', {}, ...cellsOf(line).map((cell, i) => el(tag, { className: aligns[i] ? `align-${aligns[i]}` : '' }, ...inline(cell))))
    const body = this.#takeWhile((line) => line.includes('|')).map((line) => row('td', line))
    return el('div', { className: 'markdown-table', tabIndex: 0 }, el('table', {}, el('thead', {}, row('th', head)), el('tbody', {}, ...body)))
  }
}

/** @param {string} line */
const cellsOf = (line) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll('\\|', '|'))
