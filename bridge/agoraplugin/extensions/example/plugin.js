import { DSH_AGORA_EXTENSION_PROTOCOL, register } from 'dsh-agora-plugin/sdk'
import { runtime } from './runtime.js'

export const name = 'dsh-shout'

/**
 * @param {object} ctx
 * @param {{package?: string}} [config] the path of the .tgz that this plugin was installed from
 */
export function apply(ctx, config) {
  const extension = { protocol: DSH_AGORA_EXTENSION_PROTOCOL, id: 'shout', kind: 'runtime', capabilities: ['runtime.execute'], runtime }
  register(ctx, extension, { package: config?.package })
}
