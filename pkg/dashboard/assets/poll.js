import { messageOf } from './dom.js'

const periodMs = 2000

/**
 * Calls refresh now and then until signal aborts, one call at a time, and shows
 * its failure in alert. The result asks for a call without delay.
 * @param {() => Promise<void>} refresh
 * @param {HTMLElement} alert
 * @param {AbortSignal} signal
 */
export function poll(refresh, alert, signal) {
  let wake = () => {}
  async function loop() {
    while (!signal.aborted) {
      /** @type {PromiseWithResolvers<void>} */
      const woken = Promise.withResolvers()
      wake = woken.resolve
      const problem = await refresh().then(() => '', messageOf)
      if (alert.textContent !== problem) alert.textContent = problem
      setTimeout(woken.resolve, periodMs)
      await woken.promise
    }
  }
  // A browser slows the timers of a page that is out of sight.
  document.addEventListener('visibilitychange', () => wake(), { signal })
  void loop()
  return () => wake()
}
