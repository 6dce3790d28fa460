// Emphasis, code spans and links, in one pass over a block's text.
import { el } from '../dom.js'

/** How many marks may wait to be closed. It bounds both the search for one and the depth of the result. */
const maxOpen = 16

const destination = /\( ?(?:<([^<>\n]*)>|((?:[^\s()]|\([^\s()]*\))*))(?: "[^"]*")? ?\)/y

/**
 * Returns a link if the address is one of http, https or mailto.
 * @param {string} address
 * @param {(Node | string)[]} label
 */
export function outsideLink(address, ...label) {
  const url = /^(https?:\/\/|mailto:)/i.test(address) && URL.canParse(address) && new URL(address).href
  return url ? el('a', { href: url, title: url, target: '_blank', rel: 'noopener noreferrer' }, ...label) : undefined
}

/**
 * Drops the punctuation that ends the sentence, and not the address.
 * @param {string} address
 */
function trimAddress(address) {
  const trailing = address.includes('(') ? '.,;:!?*_~\'"' : '.,;:!?*_~\'")'
  let end = address.length
  while (trailing.includes(address.charAt(end - 1)) && end > 0) end--
  return address.slice(0, end)
}

/**
 * Returns, for the start of each run of backticks, the start of the next run of that length.
 * @param {string} text
 */
function pairBackticks(text) {
  /** @type {Map<number, number>} */
  const next = new Map()
  /** @type {Map<number, number>} */
  const lastOfLength = new Map()
  for (const run of text.matchAll(/`+/g)) {
    next.set(lastOfLength.get(run[0].length) ?? -1, run.index)
    lastOfLength.set(run[0].length, run.index)
  }
  return next
}

/** @param {string} character is empty at either end of the text */
const classOf = (character) => (!character.trim() ? 'space' : /[!-/:-@[-`{-~]/.test(character) ? 'punctuation' : 'word')

/** What has been read of a text, with the marks in it that are still open. */
class Line {
  /** @type {(HTMLElement | string)[]} */
  parts = []
  /** @type {{mark: string, part: number}[]} */
  #open = []

  /** @param {string} mark */
  open(mark) {
    if (this.#open.push({ mark, part: this.parts.push(mark) - 1 }) > maxOpen) this.#open.shift()
  }

  /**
   * Closes what it can of the emphasis that is open, and returns the marks that are left over.
   * @param {string} run
   */
  closeEmphasis(run) {
    while (run) {
      const i = this.#open.findLastIndex(({ mark }) => mark[0] === run[0])
      const opener = this.#open[i]
      if (!opener) break
      const used = Math.min(2, opener.mark.length, run.length)
      const inside = this.parts.splice(opener.part + 1)
      this.parts[opener.part] = opener.mark = opener.mark.slice(used)
      this.parts.push(el(run[0] === '~' ? 'del' : used === 2 ? 'strong' : 'em', {}, ...joined(inside)))
      this.#open.length = opener.mark ? i + 1 : i
      run = run.slice(used)
    }
    return run
  }

  /**
   * Closes the last bracket, and reports whether that made a link. An image becomes a link to it.
   * @param {string | undefined} address
   */
  closeBracket(address) {
    const i = this.#open.findLastIndex(({ mark }) => mark.endsWith('['))
    const opener = this.#open[i]
    if (!opener) return false
    const link = address && outsideLink(address)
    if (!link) {
      this.#open.splice(i, 1)
      return false
    }
    this.#open.length = i
    link.append(...joined(this.parts.splice(opener.part).slice(1)))
    for (const inner of link.querySelectorAll('a')) inner.replaceWith(...inner.childNodes)
    if (!link.textContent?.trim()) link.textContent = address
    this.parts.push(link)
    return true
  }
}

/**
 * Joins neighbouring strings, so that each stretch of text is one node.
 * @param {(HTMLElement | string)[]} parts
 */
function joined(parts) {
  /** @type {typeof parts} */
  const result = []
  for (const part of parts) {
    if (typeof part === 'string' && typeof result.at(-1) === 'string') result[result.length - 1] += part
    else if (part) result.push(part)
  }
  return result
}

/**
 * Returns the nodes for the text of one block.
 * @param {string} text
 */
export function inline(text) {
  const token = /\\[!-/:-@[-`{-~]|`+|\*+|_+|~+|!?\[|\]|<(?:https?:\/\/|mailto:)[^\s<>]+>|\bhttps?:\/\/[^\s<>[\]`"\u3000-\u303f\uff00-\uffef]+/g
  const backticks = pairBackticks(text)
  const line = new Line()
  let at = 0
  for (let found = token.exec(text); found; found = token.exec(text)) {
    const [mark] = found
    line.parts.push(text.slice(at, found.index))
    at = token.lastIndex
    switch (mark[0]) {
      case '\\':
        line.parts.push(mark.slice(1))
        break
      case '`': {
        const end = backticks.get(found.index)
        line.parts.push(end === undefined ? mark : el('code', {}, text.slice(at, end).replace(/^ (.+) $/s, '$1')))
        if (end !== undefined) at = end + mark.length
        break
      }
      case '!':
      case '[':
        line.open(mark)
        break
      case ']': {
        destination.lastIndex = at
        const target = destination.exec(text)
        if (line.closeBracket(target?.[1] ?? target?.[2])) at = destination.lastIndex
        else line.parts.push(mark)
        break
      }
      case '<':
        line.parts.push(outsideLink(mark.slice(1, -1), mark.slice(1, -1)) ?? mark)
        break
      case 'h': {
        const address = trimAddress(mark)
        line.parts.push(outsideLink(address, address) ?? address)
        at = found.index + address.length
        break
      }
      default:
        emphasis(line, mark, text.charAt(found.index - 1), text.charAt(at))
    }
    token.lastIndex = at
  }
  line.parts.push(text.slice(at))
  return joined(line.parts)
}

/**
 * Takes a run of *, _ or ~, whose neighbours say whether it opens or closes.
 * @param {Line} line
 * @param {string} run
 * @param {string} previous
 * @param {string} next
 */
function emphasis(line, run, previous, next) {
  const [before, after] = [classOf(previous), classOf(next)]
  const valid = run[0] === '~' ? run.length === 2 : run.length <= 3
  const withinWord = run[0] === '_' && before === 'word' && after === 'word'
  const opens = valid && !withinWord && after !== 'space' && (after === 'word' || before !== 'word')
  const closes = valid && !withinWord && before !== 'space' && (before === 'word' || after !== 'word')
  const rest = closes ? line.closeEmphasis(run) : run
  if (rest && opens) line.open(rest)
  else line.parts.push(rest)
}
