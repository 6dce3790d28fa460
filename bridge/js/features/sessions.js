// Lends DSH sessions to Go. See session.go.

import { unlessAborted } from '../peer.js'
import { attach } from '../sessions/attach.js'
import { forwardEvents, noticeUsers } from '../sessions/events.js'
import { Hold } from '../sessions/hold.js'
import { forwardRequests } from '../sessions/requests.js'

/** @import { OpenRequest } from '../sessions/hold.js' */
/** @import { Bridge } from '../types.js' */

/** @param {Bridge} bridge */
export function install(bridge) {
  /** By the id of the session, or of one of its subagents. @type {Map<string, Hold>} */
  const holds = new Map()
  serveGo(bridge, holds)
  forwardEvents(bridge, holds)
  forwardRequests(bridge, holds)
  noticeUsers(bridge, holds)
}

/** @param {Bridge} bridge @param {Map<string, Hold>} holds */
function serveGo(bridge, holds) {
  /** @type {Map<string, Hold>} */
  const channels = new Map()
  /** @param {string} channel */
  const held = (channel) => {
    const hold = channels.get(channel)
    if (!hold) throw new Error('the session was released')
    return hold
  }
  /** @param {Hold} hold @param {AbortSignal} signal */
  const open = async (hold, signal) => {
    for (let earlier = holds.get(hold.id); earlier; earlier = holds.get(hold.id)) {
      await unlessAborted(earlier.released.promise, signal)
    }
    holds.set(hold.id, hold)
    return attach(hold)
  }
  /** @param {string} channel */
  const release = async (channel) => {
    const hold = held(channel)
    channels.delete(channel)
    await hold.close()
    for (const id of [hold.id, ...hold.children.keys()]) if (holds.get(id) === hold) holds.delete(id)
    hold.released.resolve()
  }

  bridge.handle('session/open', (/** @type {OpenRequest} */ request, { peer, signal }) => {
    const hold = new Hold(bridge, peer, request)
    channels.set(request.channel, hold)
    hold.opening = open(hold, signal)
    return hold.opening
  })
  bridge.handle('session/prompt', ({ channel, text, source }) => held(channel).prompt(text, source))
  bridge.handle('session/steer', ({ channel, text, source }) => held(channel).steer(text, source))
  bridge.handle('session/cancel', async ({ channel }) => {
    const hold = held(channel)
    await hold.stop()
    if (!hold.ours) hold.send('bridge/taken')
  })
  bridge.handle('session/release', ({ channel }) => (channels.has(channel) ? release(channel) : undefined))
  bridge.onGone(async () => {
    await Promise.all([...channels.keys()].map(release))
    await Promise.all([...holds.values()].map((hold) => hold.released.promise)) // Go had begun to release these
  })
}
