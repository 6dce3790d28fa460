// Drawing. A view describes all of itself with el() whenever its data changes, and patch() alters only what
// differs on the page, so focus, typed text, selection, scroll and open disclosures stay as they are.
//
// What was just drawn may therefore never reach the page: a handler finds its element in event.currentTarget.
// An element that looks after itself, such as a transcript, is made once and drawn with keep().

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Children} Child */
/** @typedef {{flat: unknown, [index: number]: Child}} Children an array, spelt so because JSDoc refuses a recursive one */

/**
 * @typedef {object} Extras
 * @property {string | number} [key] tells an element from its siblings; rows need one
 * @property {unknown} [version] while it stays the same, the element and its contents are left alone
 * @property {Record<string, string | number | undefined>} [attrs] attributes that have no property
 * @property {Record<string, string | number>} [css] style properties, such as {'--share': 0.5}
 */

/** @type {WeakMap<Node, Record<string, unknown>>} */
const drawn = new WeakMap()
/** @type {WeakMap<Node, Element>} what a stand-in stands for; a kept element stands for itself */
const kept = new WeakMap()

/** @param {Child[]} children */
const nodesOf = (children) => /** @type {Leaf[]} */ (children.flat(Infinity)).flatMap((child) =>
  child instanceof DocumentFragment ? [...child.childNodes]
  : child instanceof Node ? [child]
  : child || child === 0 ? [new Text(String(child))] : [])

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Extras} properties @param {Child[]} children
 */
function fill(element, properties, children) {
  const { key, version, attrs = {}, css = {}, ...own } = properties
  for (const node of nodesOf(children)) element.append(node) // first, since a select's value needs its options
  for (const [name, value] of Object.entries(attrs)) if (value !== undefined) element.setAttribute(name, String(value))
  for (const [name, value] of Object.entries(css)) element.style.setProperty(name, String(value))
  for (const [name, value] of Object.entries(own)) if (value !== undefined) Reflect.set(element, name, value)
  drawn.set(element, { ...own, key, version })
  return element
}

/**
 * Makes an element. A string among the children is always text; arrays are flattened, and false and null left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>> & Extras} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export const el = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children)

/** @param {keyof SVGElementTagNameMap} tag @param {Extras['attrs']} attrs @param {Child[]} children */
export const svg = (tag, attrs = {}, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), { attrs }, children)

/**
 * Draws an element as it is: patch() neither looks inside it nor takes it off the page meanwhile.
 * @param {Element} element
 */
export function keep(element) {
  const standIn = element.isConnected ? document.createElement('agora-kept') : element
  kept.set(element, element).set(standIn, element)
  return standIn
}

/** @param {Node} node @returns {unknown} what an old node must share with a new one to take its part */
const kindOf = (node) => kept.get(node) ?? `${node.nodeName} ${drawn.get(node)?.key ?? ''}`

/**
 * Makes parent's children look like these. Nodes are paired by tag and key, in order.
 * @param {Element} parent @param {Child[]} children
 */
export function patch(parent, ...children) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), kindOf)
  const wanted = nodesOf(children).map((fresh) => {
    const old = spare.get(kindOf(fresh))?.pop()
    if (kept.has(fresh)) return kept.get(fresh) ?? fresh
    if (old) return update(old, fresh)
    if (fresh instanceof Element) for (const standIn of fresh.querySelectorAll('agora-kept')) standIn.replaceWith(kept.get(standIn) ?? '')
    return fresh
  })
  for (const nodes of spare.values()) for (const node of nodes) if (node.parentNode === parent) node.remove()

  // Moving an element takes its focus away, so the others move around it.
  const focused = wanted.find((node) => node.parentNode === parent && node instanceof Element && node.matches(':focus-within'))
  let next = parent.firstChild
  for (const node of wanted) {
    if (node === focused) while (next && next !== node) next = removed(next)
    if (node === next) next = next.nextSibling
    else parent.insertBefore(node, next)
  }
}

/** @param {ChildNode} node @returns {ChildNode | null} the one after it */
function removed(node) {
  const next = node.nextSibling
  node.remove()
  return next
}

/** What the viewer or a pending request has set. */
const liveAttributes = ['open', 'aria-busy']

/** @param {Node} old @param {Node} fresh */
function update(old, fresh) {
  if (old instanceof CharacterData && fresh instanceof CharacterData) {
    if (!fresh.data.startsWith(old.data)) old.data = fresh.data
    else if (fresh.length > old.length) old.appendData(fresh.data.slice(old.length))
  }
  if (old === fresh || !(old instanceof HTMLElement || old instanceof SVGElement) || !(fresh instanceof Element)) return old
  const [was, now] = [drawn.get(old) ?? {}, drawn.get(fresh) ?? {}]
  if (now.version !== undefined && now.version === was.version) return old

  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name)
    if (value === old.getAttribute(name) || liveAttributes.includes(name)) continue
    if (value === null) old.removeAttribute(name)
    else if (name === 'style') old.style.cssText = value // the content policy refuses the attribute
    else old.setAttribute(name, value)
  }
  patch(old, [...fresh.childNodes])
  for (const name of Object.keys({ ...was, ...now })) {
    if (name.startsWith('on')) Reflect.set(old, name, now[name] ?? null)
    else if (['value', 'checked', 'open'].includes(name) && now[name] !== was[name]) Reflect.set(old, name, now[name] ?? '')
  }
  drawn.set(old, now)
  return old
}
