/**
 * Makes an element. A string among the children is always text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string | false | undefined)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  for (const child of children) if (child) element.append(child)
  return element
}

/** Returns a place for an error's message, which is hidden while it is empty. */
export const alertBox = () => el('p', { className: 'alert', role: 'alert' })

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error)).replace(/^./, (first) => first.toUpperCase())

/** @param {string} time in RFC 3339 */
export const timeOf = (time) =>
  el('time', { dateTime: time }, new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }))
