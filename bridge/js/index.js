// The plugin's entry. A throw or an unhandled rejection here would end DSH, so
// it needs no service to exist, and leaves the row's config for Go to check.

import { readFileSync } from 'node:fs'
import { describeHost } from './host.js'
import { messageOf } from './peer.js'
import { Supervisor } from './supervisor.js'

/** @import { Bridge, Context, Dsh, Manifest } from './types.js' */

const MAX_WARNINGS = 100

/** @type {Manifest} */
const manifest = JSON.parse(readFileSync(new URL('./bridge.json', import.meta.url), 'utf8'))
const { declaration } = manifest

export const name = declaration.package

/**
 * @param {Context} ctx
 * @param {Dsh} config
 */
export async function apply(ctx, config) {
  const warned = new Set()
  /** @param {string} message */
  const warn = (message) => {
    if (warned.has(message)) return
    if (warned.size >= MAX_WARNINGS) warned.clear()
    warned.add(message)
    console.error(message.startsWith(name) ? message : `${name}: ${message}`)
  }
  try {
    await start(ctx, config, warn, () => warned.clear())
  } catch (error) {
    warn(`cannot start: ${messageOf(error)}`)
  }
}

/**
 * @param {Context} ctx
 * @param {Dsh} config
 * @param {Bridge['warn']} warn
 * @param {() => void} forgetWarnings
 */
async function start(ctx, config, warn, forgetWarnings) {
  const booted = async () => ctx.get('loader')?.await?.()
  const supervisor = new Supervisor({ manifest, config, host: describeHost(ctx), booted, warn, forgetWarnings })
  /** @type {Bridge} */
  const bridge = {
    ctx,
    config,
    declaration,
    warn,
    handle: (method, handler) => supervisor.handlers.set(method, handler),
    call: (method, body, options) => supervisor.call(method, body, options),
    onGone: (listener) => supervisor.goneListeners.push(listener),
    using(service, register) {
      ctx.inject([service], (scope) => {
        try {
          register(scope[service], scope)
        } catch (error) {
          warn(`cannot register with DSH's ${service}: ${messageOf(error)}`)
        }
      })
    },
  }
  for (const path of declaration.features) {
    try {
      const feature = await import(`./${path}`)
      feature.install(bridge)
    } catch (error) {
      warn(`${path} does not work on this DSH: ${messageOf(error)}`)
    }
  }
  ctx.effect(() => () => supervisor.stop())
  await supervisor.start()
}
