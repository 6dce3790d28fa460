// The tab's one long request. It says which topics have changed, and whoever watches them fetches again.

/** The least time between two polls, since one whose log could not be read is answered at once. */
const paceMs = 100
/** A hidden tab holds no request open, but its title still counts what waits. */
const hiddenPaceMs = 30_000
const longestRetryMs = 5000

/** @typedef {{dispatch: string, event: () => number, read: () => Promise<void>}} Follower */

/**
 * @param {(query: Record<string, unknown>, signal: AbortSignal) => Promise<{cursor: string, topics: string[]}>} poll
 * @param {(online: boolean) => void} onconnection
 * @param {AbortSignal} signal
 */
export function startFeed(poll, onconnection, signal) {
  /** @type {Set<{topics: string[], run: () => unknown}>} */
  const watchers = new Set()
  /** @type {Follower | undefined} */
  let follower
  let round = new AbortController()
  const interrupt = () => round.abort()

  /** Waits, unless interrupted. @param {number} ms */
  const pause = (ms) => new Promise((resolve) => {
    if (round.signal.aborted) resolve(undefined)
    round.signal.addEventListener('abort', resolve)
    setTimeout(resolve, ms)
  })

  /** @param {string[]} [topics] all, if left out */
  function announce(topics) {
    for (const watcher of [...watchers]) if (!topics || watcher.topics.some((topic) => topics.includes(topic))) watcher.run()
  }

  async function loop() {
    let cursor = ''
    let failures = 0
    while (!signal.aborted) {
      round = new AbortController()
      try {
        const changes = await poll({ after: cursor, wait_ms: cursor && !document.hidden ? 20_000 : 0, dispatch: follower?.dispatch, event: follower?.event() }, round.signal)
        if (failures) onconnection(true)
        announce(cursor ? changes.topics : undefined)
        cursor = changes.cursor
        failures = 0
        await Promise.all([changes.topics.includes('log') && follower?.read(), pause(document.hidden ? hiddenPaceMs : paceMs)])
      } catch {
        if (round.signal.aborted) continue
        cursor = ''
        if (++failures === 2) onconnection(false) // one failure may be only a proxy's idle timeout
        await pause(Math.min(100 * 2 ** failures, longestRetryMs))
      }
    }
  }

  document.addEventListener('visibilitychange', interrupt, { signal })
  addEventListener('online', interrupt, { signal })
  signal.addEventListener('abort', interrupt)
  void loop()

  return {
    announce,
    retry: interrupt,
    /** @param {string[]} topics @param {() => unknown} run @param {AbortSignal} until */
    watch(topics, run, until) {
      const watcher = { topics, run }
      if (!until.aborted) watchers.add(watcher)
      until.addEventListener('abort', () => watchers.delete(watcher))
    },
    /** @param {Follower} next @param {AbortSignal} until */
    follow(next, until) {
      if (until.aborted) return
      follower = next
      interrupt()
      until.addEventListener('abort', () => {
        if (follower !== next) return
        follower = undefined
        interrupt()
      })
    },
  }
}
