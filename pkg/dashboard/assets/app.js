// The app, which the dashboard (main.js) and DSH's panel both mount. The host loads the stylesheet, assets/app.css.
import t from './app.strings.js'
import { contextFor, withQuery } from './context.js'
import { el, patch } from './dom.js'
import { startFeed } from './feed.js'
import { navigation } from './navigation.js'
import { applyPreferences } from './preferences.js'
import { routeOf } from './routes.js'
import { tick } from './ui/format.js'
import { button } from './ui/forms.js'
import { failure, notFound } from './ui/notices.js'
import { overlays } from './ui/overlays.js'

export { Refusal } from './refusal.js'

/**
 * Shows the app in root. The host calls show() when its place has changed by itself, as with the back button, or its
 * language or theme has.
 * @param {Element | ShadowRoot} root
 * @param {import('./context.js').Host} host
 */
export function mount(root, host) {
  const life = new AbortController()
  const main = el('main', { className: 'stack', tabIndex: -1 })
  const banner = el('div', { className: 'connection', role: 'status' })
  const skip = el('button', { className: 'skip', onclick: () => main.focus() })
  const frame = el('div', { className: 'agora' })
  applyPreferences(frame, host)

  const feed = startFeed((query, signal) => host.request('GET', withQuery('changes', query), undefined, signal), (online) => {
    patch(banner, !online && [t('offline'), button(t('retryNow'), feed.retry, { small: true })])
  }, life.signal)
  const shell = { host, feed, go, overlays: overlays(frame) }
  let page = new AbortController()
  let waiting = 0
  const lasting = contextFor(shell, '', life.signal)
  const nav = navigation(lasting, host, {
    onpreference: (redraw) => (redraw ? void show() : applyPreferences(frame, host)),
    onwaiting(count) {
      waiting = count
      retitle()
    },
  })

  function retitle() {
    const heading = main.querySelector('h1')?.textContent.slice(0, 80)
    host.setTitle?.(`${waiting ? `(${waiting}) ` : ''}${heading ? `${heading} · ` : ''}Agora`)
  }

  /** @param {string} place */
  function go(place, { replace = false } = {}) {
    host.go(place, replace || place === host.place())
    void show()
    main.focus({ preventScroll: true })
    frame.scrollIntoView({ block: 'start' })
  }

  async function show() {
    page.abort()
    page = new AbortController()
    const signal = AbortSignal.any([life.signal, page.signal])
    const { section, id, load } = routeOf(host.place())
    const app = contextFor(shell, id, signal)
    applyPreferences(frame, host)
    shell.overlays.close()
    skip.textContent = t('skip')
    nav.show(section)
    if (main.matches(':focus-within')) main.focus({ preventScroll: true })
    main.replaceChildren()
    // A module that failed to load stays failed for the life of the document.
    const draw = await load?.().then((module) => module.default, (error) => () => {
      reportError(error)
      return failure(new Error(t('unloadable')))
    })
    if (!signal.aborted) patch(main, draw ? draw(app) : notFound(t('noSuchPage'), app.link('', t('toOverview'), { className: 'button' })))
  }

  const headings = new MutationObserver(retitle)
  headings.observe(main, { childList: true, subtree: true })
  lasting.every(1000, () => tick(frame))
  frame.prepend(el('div', { className: 'layout' }, skip, nav.element, el('div', { className: 'content' }, banner, main)))
  root.append(frame)
  void show()

  return {
    show,
    /** Takes the app off the page with all that was typed in it, and returns a function that puts it back. */
    putAside() {
      shell.overlays.close()
      frame.remove()
      return () => {
        root.append(frame)
        retitle()
        main.focus({ preventScroll: true })
      }
    },
    unmount() {
      life.abort()
      headings.disconnect()
      frame.remove()
    },
  }
}
