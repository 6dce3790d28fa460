// Agents' text as DOM nodes. Nothing in it is ever parsed as HTML, and nothing that it names is loaded.
import { el } from './dom.js'
import t from './markdown/markdown.strings.js'
import { blocks } from './markdown/blocks.js'
import { Cutter } from './markdown/pieces.js'
import { button } from './ui/forms.js'
import { copyButton } from './ui/notices.js'

export { outsideLink } from './markdown/inline.js'

/** How many characters are drawn before the reader has to ask for more. */
const helping = 24_000
/** What a piece counts towards that, however short it is. */
const pieceWeight = 100

/**
 * Draws Markdown.
 * @param {string} text
 */
export function markdown(text) {
  /** @type {import('./markdown/pieces.js').Piece[]} */
  const pieces = []
  const cutter = new Cutter((piece) => pieces.push(piece))
  cutter.write(text)
  cutter.end()
  let shown = 0
  const next = () => {
    const elements = []
    for (let room = helping, piece = pieces[shown]; piece && room > 0; piece = pieces[++shown]) {
      room -= piece.text.length + pieceWeight
      elements.push(...drawPiece(piece))
    }
    return elements
  }
  const left = () => shown < pieces.length
  return el('div', { className: 'markdown', version: text }, next(), left() && showMore((self) => self.before(...next()), left))
}

/**
 * Draws text as it is, with a button that copies it.
 * @param {string} text
 * @param {string} [label] such as its language
 * @param {string} [original] what is copied, if the text has been laid out for reading
 */
export function code(text, label = '', original = text) {
  let shown = helping
  const more = text.length > shown && showMore((self) => {
    self.parentElement?.querySelector('code')?.append(text.slice(shown, shown + helping))
    shown += helping
  }, () => shown < text.length)
  return el('div', { className: 'code', version: label + text }, codeBar(label, original), preformatted(text.slice(0, shown)), more)
}

/**
 * Draws one piece of a text.
 * @param {import('./markdown/pieces.js').Piece} piece
 * @returns {HTMLElement[]}
 */
export function drawPiece({ text, listing, continues }) {
  if (!listing) return blocks(text, code)
  const whole = () => listing.pieces.map((piece) => piece.text).join('').replace(/\r?\n$/, '')
  return [el('div', { className: continues ? 'code continues' : 'code' }, codeBar(continues ? '' : listing.language, whole), preformatted(text))]
}

/** @param {string} label @param {string | (() => string)} text */
const codeBar = (label, text) => el('div', { className: 'code-bar' }, el('span', {}, label), copyButton(text))

/** @param {string} text */
const preformatted = (text) => el('pre', {}, el('code', {}, text))

/** @param {(self: Element) => void} add @param {() => boolean} left */
const showMore = (add, left) => button(t('more'), ({ currentTarget }) => {
  const self = /** @type {Element} */ (currentTarget)
  add(self)
  if (!left()) self.remove()
}, { small: true })
