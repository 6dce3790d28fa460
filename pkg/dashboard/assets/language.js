// English and Chinese. Each module keeps its words beside it, in NAME.strings.js:
//
//   export default strings({
//     title: ['Nodes', '节点'],
//     count: ['{n} node|{n} nodes', '{n} 个节点'],   // "one|other" is chosen by n
//   })
//
// and uses them with `import t from './NAME.strings.js'` and t('count', {n}). Call t while drawing, not on import.

/** @typedef {'en' | 'zh'} Language */

/** @type {Language} */
export let language = 'en'

/** The locale of times and numbers: the browser's own, where it has this language. */
export let locale = 'en'

/** @param {string | null | undefined} wanted anything but "en" and "zh" leaves it to the browser */
export function setLanguage(wanted) {
  const first = [wanted, ...navigator.languages].find((tag) => tag && /^(en|zh)\b/.test(tag))
  language = first?.startsWith('zh') ? 'zh' : 'en'
  locale = navigator.languages.find((tag) => new RegExp(`^${language}(-[A-Z]{2})?$`).test(tag)) ?? language
}

/**
 * @template {string} Key
 * @param {Record<Key, [english: string, chinese: string]>} table
 */
export function strings(table) {
  /** @param {Key} key @param {Record<string, string | number>} [values] */
  function t(key, values = {}) {
    const forms = table[key][language === 'zh' ? 1 : 0].split('|')
    const form = (values.n === 1 ? forms[0] : forms.at(-1)) ?? ''
    return form.replace(/\{(\w+)\}/g, (_, name) => values[name]?.toLocaleString(locale) ?? '')
  }
  /** Words for a value that the server chose. One that has none is shown as it is. @param {string} prefix @param {string} value */
  t.of = (prefix, value) => (Object.hasOwn(table, prefix + value) ? t(/** @type {Key} */ (prefix + value)) : value.replaceAll('_', ' '))
  return Object.assign(t, { table })
}
