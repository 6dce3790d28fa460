import { el, icon } from '../ui.js'

/** @typedef {import('../ui.js').Child} Child */
/** @typedef {ReturnType<typeof folds>} Fold */

/**
 * Returns a maker of disclosures whose content is drawn only while they are open, since a run may hold 33 long answers.
 * @param {() => unknown} redraw
 */
export function folds(redraw) {
  const opened = new Set()
  /** @param {string} key @param {Child} summary @param {() => Child} content @param {string} [className] */
  return (key, summary, content, className = '') => el('details', {
    key,
    className: `disclosure ${className}`,
    ontoggle({ currentTarget }) {
      if (/** @type {HTMLDetailsElement} */ (currentTarget).open) opened.add(key)
      else opened.delete(key)
      redraw()
    },
  }, el('summary', {}, icon('next'), summary), opened.has(key) && el('div', { className: 'stack tight' }, content()))
}
