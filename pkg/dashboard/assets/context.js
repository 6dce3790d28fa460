// What a page is given. A page is a module in pages/, listed in routes.js, and everything else it needs is in ui.js:
//
//   /** @param {import('../ui.js').App} app */
//   export default function nodePage(app) {
//     return app.live(['nodes'], () => app.api.get(path`nodes/${app.id}`), (node) => [
//       pageHeader({ title: node.id, back: app.link('nodes', t('nodes')), badge: status(node.presence) }),
//       card({ title: t('agents') }, ...),
//     ])
//   }
//
// It never touches location, history, fetch, storage or document.body, since it also runs in a shadow root inside DSH.
// The tab's title is its h1. Every .css file under assets/ is loaded on every page, so prefix a page's own classes.
import { el, patch } from './dom.js'
import { isPassing, Refusal } from './refusal.js'
import { failure, loading } from './ui/notices.js'

/**
 * @typedef {object} Viewer
 * @property {string} name
 * @property {string} [principal] as it stands in an owner field, such as "user:admin"
 * @property {boolean} decide may decide tool calls and gates; if not, link to app.dashboardURL()
 * @property {boolean} administer may also decide merges and manage credentials
 */

/**
 * What the app is mounted in. A place is a path below the dashboard with its query, such as "dispatches?status=failed".
 * @typedef {object} Host
 * @property {(method: string, path: string, body: unknown, signal?: AbortSignal) => Promise<any>} request
 *   path is below /api/ and has its query. It rejects with a Refusal.
 * @property {(path: string) => Promise<Blob>} [file] reads a route whose answer is a file
 * @property {Viewer} viewer
 * @property {() => string} place
 * @property {(place: string, replace: boolean) => void} go makes place() return this
 * @property {(place: string) => string} href the place's URL in the dashboard
 * @property {Pick<Storage, 'getItem' | 'setItem'>} storage
 * @property {string} [language] "en" or "zh" if the host chooses, which hides the switch
 * @property {string} [theme] "light", "dark" or "inherit" if the host chooses, which hides the switch
 * @property {{presentation_target: {provider: string, conversation_ref: string}}} [chat]
 *   the metadata that has a dispatch's answer posted in the chat that the viewer is in
 * @property {string} [slashCommand] such as "/agora", if the viewer sees the work of that and not of the terminal's command
 * @property {(title: string) => void} [setTitle]
 * @property {() => Promise<void>} [signOut]
 */

/** @typedef {ReturnType<typeof contextFor>} App */
/** @typedef {import('./dom.js').Child} Child */
/** @typedef {Record<string, unknown>} Query empty values are left out */

/** Fills a path with escaped values: path`nodes/${id}`. @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent))

/** @param {string} base @param {Query} [query] */
export function withQuery(base, query = {}) {
  const search = String(new URLSearchParams(Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter((value) => value || value === 0).map((value) => [name, String(value)]))))
  return search ? `${base}?${search}` : base
}

/**
 * Returns run, made so that calls never overlap: all that come during one are served by one more.
 * @param {() => Promise<void>} run
 */
function serial(run) {
  let last = Promise.resolve()
  let waiting = false
  return () => {
    if (waiting) return last
    waiting = true
    last = last.catch(reportError).then(() => {
      waiting = false
      return run()
    })
    return last
  }
}

const retryMs = 3000

/**
 * @param {object} shell
 * @param {Host} shell.host
 * @param {ReturnType<typeof import('./feed.js').startFeed>} shell.feed
 * @param {(place: string, options?: {replace?: boolean}) => void} shell.go
 * @param {ReturnType<typeof import('./ui/overlays.js').overlays>} shell.overlays
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function contextFor({ host, feed, go, overlays }, id, signal) {
  /** @type {(() => unknown)[]} */
  const refreshers = []

  /** Any success refreshes the page. @param {string} method */
  const write = (method) => /** @param {string} to @param {unknown} [body] */ async (to, body = method === 'DELETE' ? undefined : {}) => {
    const answer = await host.request(method, to, body)
    feed.announce()
    return answer
  }

  /** @param {() => Promise<void>} run @param {(error: unknown) => void} failed */
  const persistent = (run, failed) => {
    const again = serial(async () => {
      if (signal.aborted) return
      await run().catch((error) => {
        if (signal.aborted) return
        if (!(error instanceof Refusal)) reportError(error)
        if (isPassing(error)) setTimeout(again, retryMs)
        failed(error)
      })
    })
    void again()
    return again
  }

  const app = {
    /** The <id> of the page's address. */
    id,
    /** Aborts when the viewer leaves the page. */
    signal,
    viewer: host.viewer,
    chat: host.chat,
    confirm: overlays.confirm,
    toast: overlays.toast,
    /** The absolute URL of a place in the dashboard, for what the panel may not do. */
    dashboardURL: host.href,
    /** Reads a file from below /api/. The panel cannot. */
    file: host.file,
    /** The command that fills a page: the terminal's, or DSH's with these words. @param {string} terminal @param {string} words */
    command: (terminal, words) => (host.slashCommand ? `${host.slashCommand} ${words}` : terminal),
    /** Shows another page. */
    go,

    /** Calls run this often while the page is shown and its tab is not hidden. @param {number} ms @param {() => unknown} run */
    every(ms, run) {
      const timer = setInterval(() => document.hidden || run(), ms)
      signal.addEventListener('abort', () => clearInterval(timer))
    },

    /** Paths are below /api/. A failure is a Refusal. */
    api: {
      /** @param {string} from @param {Query} [query] */
      get: (from, query) => host.request('GET', withQuery(from, query), undefined, signal),
      post: write('POST'),
      delete: write('DELETE'),
    },

    /** The address's query. Filters and cursors live there, so that every view has a URL. @returns {Record<string, string>} */
    get query() {
      return Object.fromEntries(new URLSearchParams(host.place().replace(/^[^?]*/, '')))
    },

    /** Changes the query, drops its cursor unless one is given, and refreshes what is live. @param {Query} changes */
    setQuery(changes) {
      host.go(withQuery(host.place().replace(/\?.*/, ''), { ...app.query, cursor: '', ...changes }), !('cursor' in changes))
      for (const refresh of refreshers) refresh()
    },

    /** @param {string} place @param {Child} content @param {Partial<HTMLAnchorElement> & import('./dom.js').Extras} [properties] */
    link: (place, content, properties) => el('a', {
      ...properties,
      href: host.href(place),
      onclick(event) {
        if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return
        event.preventDefault()
        go(place)
      },
    }, content),

    /**
     * Returns an element that shows draw(await load()), again whenever a topic changes, the query is set or the page
     * has written something. It shows loading and failure itself. Put it in another live element with keep().
     * Its refresh() loads again, and redraw() draws the same data.
     * @template Data
     * @param {string[]} topics @param {() => Promise<Data>} load @param {(data: Data) => Child} draw
     */
    live(topics, load, draw) {
      const element = el('div', { className: 'stack' }, loading())
      /** @type {{data: Data} | undefined} */
      let loaded
      const redraw = () => loaded && patch(element, draw(loaded.data))
      const refresh = persistent(async () => {
        loaded = { data: await load() }
        redraw()
      }, (error) => {
        const status = error instanceof Refusal ? error.status : undefined
        if (status === 0 && loaded) return // the shell says that the connection is lost
        if (status === undefined || status === 403 || status === 404) loaded = undefined
        patch(element, failure(error, refresh), loaded && draw(loaded.data))
      })
      refreshers.push(refresh)
      feed.watch(topics, refresh, signal)
      return Object.assign(element, { refresh, redraw })
    },

    /**
     * Calls read now, and whenever the dispatch's log may have grown past event(), one call at a time. It returns
     * a function that stops this; call that once the log has ended. A page follows one log at most.
     * @param {string} dispatch @param {() => number} event @param {() => Promise<void>} read
     * @param {(error: unknown) => void} [failed] is told why following has stopped, if the server refuses
     */
    follow(dispatch, event, read, failed = overlays.toast) {
      const stop = new AbortController()
      const again = persistent(async () => (stop.signal.aborted ? undefined : read()), (error) => {
        if (isPassing(error)) return
        stop.abort()
        failed(error)
      })
      feed.follow({ dispatch, event, read: again }, AbortSignal.any([signal, stop.signal]))
      return () => stop.abort()
    },
  }
  return app
}
