// Lists, and the controls that narrow them. Each control keeps its state in the address's query.
import { el } from '../dom.js'
import { button } from './forms.js'
import { icon } from './icons.js'
import t from './ui.strings.js'

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {import('../context.js').App} App */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => Child} cell
 * @property {boolean} [main] takes the spare width, and a line of its own on a phone. A click on the row follows its link
 * @property {boolean} [numeric] is aligned right
 * @property {boolean} [labelled] keeps its label on a phone, as a numeric column does
 * @property {boolean} [wide] is left out on a phone
 */

/**
 * A table, which becomes a list on a phone. Put it in a flush card.
 * @template Row
 * @param {{rows: Row[], key: (row: Row) => string, columns: (Column<Row> | false)[], label?: string, empty?: Child}} options
 */
export function table({ rows, key, columns, label, empty }) {
  if (rows.length === 0) return empty
  const shown = columns.filter((column) => column !== false)
  /** @param {Column<Row>} column */
  const classOf = (column) => /** @type {const} */ (['main', 'numeric', 'labelled', 'wide']).filter((name) => column[name]).join(' ')
  return el('div', { className: 'table' }, el('table', { ariaLabel: label },
    el('thead', {}, el('tr', {}, shown.map((column) => el('th', { className: classOf(column), scope: 'col' }, column.label)))),
    el('tbody', {}, rows.map((row) => el('tr', { key: key(row), onclick: followRow },
      shown.map((column) => el('td', { className: classOf(column), attrs: { 'data-label': column.label } }, column.cell(row))))))))
}

/** @param {MouseEvent} event */
function followRow({ target, currentTarget }) {
  if (!(target instanceof Element && currentTarget instanceof Element)) return
  if (target.closest('a, button, input, select, textarea, label, details') || getSelection()?.type === 'Range') return
  const link = currentTarget.querySelector('.main a')
  if (link instanceof HTMLElement) link.click()
}

/** Buttons that set the query's "cursor", for a list that passes it on. @param {App} app @param {string | null | undefined} next */
export function pager(app, next) {
  /** @param {string} cursor */
  const turn = (cursor) => /** @param {Event} event */ (event) => {
    if (event.target instanceof Element) event.target.closest('.card')?.scrollIntoView()
    app.setQuery({ cursor })
  }
  return (next || app.query.cursor) && el('nav', { className: 'pager', ariaLabel: t('pages') },
    button(t('firstPage'), turn(''), { small: true, disabled: !app.query.cursor }),
    button(t('nextPage'), turn(next ?? ''), { small: true, disabled: !next }))
}

/** The row above a list. @param {Child[]} controls */
export const filters = (...controls) => el('div', { className: 'filters', key: 'filters' }, controls)

/**
 * A choice among a few values of the query's name. The value "" is the default.
 * @param {App} app @param {string} name @param {string} label @param {[value: string, label: Child][]} choices
 */
export const tabs = (app, name, label, choices) => el('div', { className: 'tabs', role: 'group', ariaLabel: label }, choices.map(([value, text]) =>
  el('button', { type: 'button', ariaPressed: String((app.query[name] ?? '') === value), onclick: () => app.setQuery({ [name]: value }) }, text)))

/** A search box for the query's name. @param {App} app @param {string} name @param {string} label */
export function search(app, name, label) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let typing
  const box = el('input', {
    type: 'search', name, ariaLabel: label, placeholder: label, defaultValue: app.query[name] ?? '', autocomplete: 'off',
    oninput({ target }) {
      clearTimeout(typing)
      if (target instanceof HTMLInputElement) typing = setTimeout(() => app.signal.aborted || app.setQuery({ [name]: target.value.trim() }), 200)
    },
  })
  return el('div', { className: 'search', key: name, version: label }, icon('search'), box)
}
