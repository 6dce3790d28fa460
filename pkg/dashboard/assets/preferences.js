// The viewer's language and theme: the host's, else the saved choice, else the browser's.
import t from './app.strings.js'
import { el } from './dom.js'
import { language, setLanguage } from './language.js'
import { icon } from './ui/icons.js'

/** @typedef {Pick<import('./context.js').Host, 'storage' | 'language' | 'theme'>} Source */

const languageKey = 'agora.language'
const themeKey = 'agora.theme'

/** @param {HTMLElement} frame @param {Source} source */
export function applyPreferences(frame, source) {
  setLanguage(source.language ?? source.storage.getItem(languageKey))
  frame.lang = language === 'zh' ? 'zh-Hans' : 'en'
  frame.dataset.theme = source.theme ?? source.storage.getItem(themeKey) ?? ''
}

/** @param {Source} source @param {(redraw: boolean) => void} changed is told whether the words have changed */
export function preferenceSwitches({ storage, ...fixed }, changed) {
  function switchLanguage() {
    storage.setItem(languageKey, language === 'zh' ? 'en' : 'zh')
    changed(true)
  }
  // Switching back to the browser's theme follows the browser again.
  function switchTheme() {
    const browsers = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'
    const next = (storage.getItem(themeKey) || browsers) === 'dark' ? 'light' : 'dark'
    storage.setItem(themeKey, next === browsers ? '' : next)
    changed(false)
  }
  return [
    !fixed.language && el('button', { className: 'button ghost', name: 'language', lang: language === 'zh' ? 'en' : 'zh-Hans', onclick: switchLanguage }, t('otherLanguage')),
    !fixed.theme && el('button', { className: 'button ghost', name: 'theme', title: t('theme'), ariaLabel: t('theme'), onclick: switchTheme }, icon('theme')),
  ]
}
