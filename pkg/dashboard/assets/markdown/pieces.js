// Cuts Markdown, as it streams in, into pieces of bounded size that can each be
// drawn alone. Only the last piece ever changes, so a chunk costs the same
// however much text came before it.

/** Prose is cut at the first gap between blocks past this many characters. */
const usualSize = 1500
/** Anything is cut by this size: at a line's end, or else at a space. */
const maxSize = 8000
/** The most that a piece repeats of the one before: a table's head, or a fence. */
const maxCarried = 1000

/**
 * @typedef {object} Piece
 * @property {string} text
 * @property {Listing} [listing] set if the text is code, and not Markdown
 * @property {boolean} [continues] whether an earlier piece began its listing
 *
 * @typedef {{language: string, pieces: Piece[]}} Listing A fenced block.
 * @typedef {{indent: number, mark: string, language: string}} Fence
 */

/**
 * @param {string} line
 * @returns {Fence | undefined} the fence that the line opens
 */
export function opensFence(line) {
  const [opening, indent = '', mark = ''] = /^( *)(`{3,}|~{3,})/.exec(line) ?? []
  if (!opening) return
  const info = line.slice(opening.length).trim()
  if (mark[0] === '`' && info.includes('`')) return
  return { indent: indent.length, mark, language: /^\S{0,30}/.exec(info)?.[0] ?? '' }
}

/**
 * @param {string} line
 * @param {Fence} fence
 */
export function closesFence(line, fence) {
  const found = opensFence(line)
  return Boolean(found && !found.language && found.mark.startsWith(fence.mark) && found.indent < fence.indent + 4)
}

/** Reports whether a line is the one below a table's head. */
export const isTableRule = (/** @type {string} */ line) => /^[-|: \t\r\n]+$/.test(line) && line.includes('|') && line.includes('-')

export class Cutter {
  /** @type {Piece} */
  #piece = { text: '' }
  /** Whether #piece has been handed out. */
  #announced = false
  /** The length of the whole lines in #piece. The rest is a line that may yet turn out to be a fence. */
  #settled = 0
  /** Whether the present line began in an earlier piece. */
  #midLine = false
  #previousLine = ''
  #tableHead = ''
  /** @type {Fence | undefined} */
  #fence
  #announce

  /** @param {(piece: Piece) => void} announce gets each piece when it begins. Its text changes until the next begins. */
  constructor(announce) {
    this.#announce = announce
  }

  /** @param {string} chunk */
  write(chunk) {
    for (let at = 0; at < chunk.length; ) {
      const part = chunk.slice(at, at + usualSize)
      const length = part.indexOf('\n') + 1 || part.length
      this.#piece.text += part.slice(0, length)
      at += length
      if (part[length - 1] === '\n') this.#endLine()
      else if (this.#piece.text.length > maxSize) this.#cutLongLine()
    }
    this.#show()
  }

  /** Ends the text. A closing fence often has no newline after it. */
  end() {
    if (this.#piece.text.length > this.#settled) this.#endLine()
    this.#show()
  }

  #endLine() {
    const piece = this.#piece
    const line = piece.text.slice(this.#settled)
    const whole = !this.#midLine
    const dropLine = () => {
      piece.text = piece.text.slice(0, this.#settled)
    }
    this.#midLine = false
    if (this.#fence) {
      if (whole && closesFence(line, this.#fence)) {
        this.#fence = undefined
        if (piece.listing) {
          dropLine()
          return this.#begin('')
        }
      }
    } else if (whole) {
      this.#fence = opensFence(line)
      // An indented fence belongs to a list, and stays in its prose.
      if (this.#fence?.indent === 0) {
        dropLine()
        this.#tableHead = ''
        return this.#begin('', { language: this.#fence.language, pieces: [] })
      }
      if (this.#settled > usualSize && !this.#previousLine.trim() && /^\S/.test(line)) {
        dropLine()
        this.#begin(line)
      }
      if (!line.includes('|')) this.#tableHead = ''
      else if (isTableRule(line)) this.#tableHead ||= this.#previousLine + line
    }
    this.#previousLine = line
    this.#settled = this.#piece.text.length
    if (this.#settled > maxSize) this.#carryOn('')
  }

  #cutLongLine() {
    const piece = this.#piece
    let at = this.#settled
    if (piece.text.length - at > usualSize) {
      const lastSpace = piece.text.lastIndexOf(' ') + 1
      at = lastSpace > piece.text.length - usualSize ? lastSpace : piece.text.length - 1
      if (/[\udc00-\udfff]/.test(piece.text.charAt(at))) at--
      this.#midLine = true
      this.#tableHead = ''
    }
    const rest = piece.text.slice(at)
    piece.text = piece.text.slice(0, at)
    this.#carryOn(rest)
  }

  /**
   * Goes on with the present block in a new piece.
   * @param {string} rest the start of a line
   */
  #carryOn(rest) {
    const { listing } = this.#piece
    const context = listing ? '' : this.#fence ? `${this.#fence.mark}${this.#fence.language}\n` : this.#tableHead
    this.#begin(context.length > maxCarried ? '' : context, listing)
    this.#piece.text += rest
  }

  /**
   * @param {string} text whole lines
   * @param {Listing} [listing]
   */
  #begin(text, listing) {
    this.#show()
    this.#piece = listing ? { text, listing, continues: listing.pieces.length > 0 } : { text }
    listing?.pieces.push(this.#piece)
    this.#announced = false
    this.#settled = text.length
  }

  #show() {
    if (this.#announced || !this.#piece.text.trim()) return
    this.#announced = true
    this.#announce(this.#piece)
  }
}
