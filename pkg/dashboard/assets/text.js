// Shows agents' text so that what a person reads is what is there.
import t from './approvals/approvals.strings.js'
import { el } from './dom.js'

/** Characters that draw nothing, pass for a space, or reorder their neighbours. */
const unseen = String.raw`[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`
/** Those of them that ordinary writing has: layout, and the joints of an emoji. */
const ordinary = String.raw`[ \n\t\u00a0\u3000]|\r\n|(?<=\p{Emoji})\ufe0f|(?<=\p{Emoji}\ufe0f?)\u200d\p{Extended_Pictographic}`

const inCode = new RegExp(`((?:(?![ \\n])${unseen})+)`, 'u')
const inProse = new RegExp(`((?:(?!${ordinary})${unseen})+)`, 'u')

/** @param {string} character */
const spell = (character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`

/** Returns text with all its invisible characters spelt out. @param {string} text */
export const visible = (text) => marked(text, inCode)

/** Like visible, for prose and logs. @param {string} text */
export const readable = (text) => marked(text, inProse)

/** @param {string} text @param {RegExp} pattern */
function marked(text, pattern) {
  const fragment = document.createDocumentFragment()
  for (const [i, part] of text.split(pattern).entries()) {
    fragment.append(i % 2 ? el('mark', { title: t('invisible') }, [...part].map(spell).join(' ')) : part)
  }
  return fragment
}

const maxIndent = 8

/**
 * Lays JSON out on lines, and leaves other text alone. It keeps every token as
 * it is written: parsing would drop a repeated key, and round a long number.
 * @param {string} json
 */
export function indent(json) {
  try {
    JSON.parse(json)
  } catch {
    return json
  }
  let depth = 0
  let quoted = false
  const newline = () => `\n${'  '.repeat(Math.min(depth, maxIndent))}`
  return json.replace(/\\.|\{\}|\[\]|["{}[\],:]|[ \t\r\n]+/g, (token) => {
    if (token === '"') quoted = !quoted
    if (quoted) return token === '\\n' ? `${token}${newline()}  ` : token
    switch (token) {
      case '{':
      case '[':
        depth++
        return token + newline()
      case '}':
      case ']':
        depth--
        return newline() + token
      case ',':
        return token + newline()
      case ':':
        return ': '
      default:
        return token.trim()
    }
  })
}
