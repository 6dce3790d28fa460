// Lets Go read and write the plugin's section of DSH's settings store, if it has one.

import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, Unavailable } from '../peer.js'

/** @import { Bridge, Dsh } from '../types.js' */

const STORE_WAIT_MS = 5000

/** @param {Bridge} bridge */
export function install(bridge) {
  const { id, settings, setupTimeoutMs } = bridge.declaration
  if (!settings) return
  /** @type {Dsh} */
  let store
  const appeared = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers())

  const changed = () => {
    bridge.call('settings/changed', {}, { onceConfigured: true }).catch((error) => {
      if (!(error instanceof Unavailable)) bridge.warn(messageOf(error))
    })
  }
  bridge.using('settings', (service, ctx) => {
    appeared.resolve()
    const read = followSection(service, ctx, id, schemaHiding(settings.secrets), changed)
    if (!read) return
    ctx.effect(() => {
      store = { service, read }
      return () => {
        store = undefined
      }
    })
    changed()
  })

  // Plugins load side by side, and Go must not start on values that are about to be overridden.
  const settled = storeIsComing(bridge) && Promise.race([appeared.promise, sleep(Math.min(STORE_WAIT_MS, setupTimeoutMs / 2), undefined, { ref: false })])
  bridge.handle('settings/read', async () => {
    await settled
    const writable = typeof store?.service.mutate === 'function' && store.service.writable !== false
    return { available: Boolean(store), writable, values: store?.read() }
  })
  bridge.handle('settings/write', async (/** @type {{set: object, clear: string[]}} */ { set, clear }) => {
    const edits = [...clear.map((key) => ({ op: 'unset', path: [key] })), ...Object.entries(set).map(([key, value]) => ({ op: 'set', path: [key], value }))]
    await store.service.mutate(id, edits)
  })
}

/**
 * Claims a section in whichever way the host offers.
 * @param {Dsh} service @param {Dsh} ctx @param {string} id @param {unknown} schema @param {() => void} onChange
 * @returns {(() => unknown) | undefined} what reads the section, unless the host has no sections
 */
function followSection(service, ctx, id, schema, onChange) {
  if (typeof service.installSection === 'function') {
    /** @type {() => unknown} */
    let source = () => ({})
    const setSource = (/** @type {() => unknown} */ current) => {
      source = current
    }
    // The base is empty, so that the section holds only overrides. Go has the row.
    service.installSection(ctx, id, schema, {}, { setSource, onChange })
    return () => source()
  }
  if (typeof service.register !== 'function') return undefined
  const scope = service.register(id, schema)
  scope.watch(onChange)
  return () => scope.get()
}

/** @param {Bridge} bridge */
function storeIsComing({ ctx }) {
  const rows = [...(ctx.get('loader')?.entries?.() ?? [])]
  return rows.some((row) => row.options?.id === 'settings' && !row.disabled)
}

/**
 * A schema that accepts anything, since Go checks the values. The bridge stores
 * no secret with DSH, but a user may have; marked so, DSH leaves it out of its API.
 * @param {string[]} secrets
 */
function schemaHiding(secrets) {
  const secret = { type: 'string', meta: { role: 'secret' } }
  /** @param {unknown} node */
  const dictOf = (node) => Object.fromEntries(secrets.map((key) => [key, node]))
  return Object.assign((/** @type {unknown} */ value) => value ?? {}, {
    type: 'object',
    dict: dictOf(secret),
    toJSON: () => ({ uid: 1, refs: { 0: secret, 1: { type: 'object', meta: { default: {} }, dict: dictOf(0) } } }),
  })
}
