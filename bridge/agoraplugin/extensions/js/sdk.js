// What another plugin imports, as 'dsh-agora-plugin/sdk', to check and register an extension.

import { execFile } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { promisify } from 'node:util'

export const DSH_AGORA_EXTENSION_PROTOCOL = 'dsh-agora.extension/v1'
export const DSH_AGORA_RUNTIME_PROTOCOL = 'dsh-agora.runtime/v1'
export const DSH_AGORA_EXTENSION_MANIFEST_PROTOCOL = 'dsh-agora.extension-manifest/v1'
/** The name of the Registry among DSH's services. */
export const SERVICE = 'dshAgora'

/**
 * @typedef {object} Dispatch
 * @property {string} id
 * @property {string} runtime_target_ref
 * @property {string} prompt
 * @property {string | null} session_id the session to resume
 * @property {number} attempt counts from 1
 * @property {string} cwd the folder to work in
 *
 * @typedef {{phase: string, message?: string, percent?: number, details?: object}} Progress
 * @typedef {{answer: string, sessionId?: string, reason?: string, resultEnvelope?: object}} Result
 * @typedef {{agent_ref: string, display_name?: string, model?: string, roles?: string[], capabilities?: string[]}} Agent
 *
 * @typedef {object} Runtime
 * @property {string} protocol
 * @property {() => Agent[] | Promise<Agent[]>} describeAgents
 * @property {(dispatch: Dispatch, signal: AbortSignal, context: {reportProgress(event: Progress): Promise<void>}) => Result | Promise<Result>} execute
 * @property {(runtimeTargetRef: string) => boolean} [supportsTarget]
 * @property {(sessionId: string, signal: AbortSignal) => unknown} [cancel]
 *
 * @typedef {{protocol: string, id: string, kind: string, capabilities: string[], runtime?: Runtime, metadata?: object}} Extension
 *
 * @typedef {object} Registry
 * @property {(extension: Extension, manifest?: object, pkg?: Uint8Array | string) => Registration} registerExtension
 * @property {() => Extension[]} listExtensions the admitted ones, by id
 *
 * @typedef {(() => void) & {admitted: Promise<void>}} Registration withdraws the extension; `admitted` rejects with a refusal
 */

/**
 * Keeps an extension registered for as long as the calling plugin is loaded,
 * whenever Agora's plugin loads or reloads. A refusal is logged, not thrown.
 * @param {any} ctx the calling plugin's context
 * @param {Extension} extension
 * @param {{package?: Uint8Array | string, manifest?: object}} [proof] the signed package, as bytes or
 *   a path. Beside a path, the manifest is looked for as NAME.manifest.json.
 */
export function register(ctx, extension, proof = {}) {
  ctx.inject([SERVICE], (/** @type {any} */ scope) => {
    scope.effect(() => scope[SERVICE].registerExtension(extension, proof.manifest, proof.package))
  })
}

/**
 * Checks an extension as registration does, but for its signature and digest. It needs
 * Agora's program and no DSH, starts no agent, and rejects with every check that failed.
 * @param {Extension} extension
 * @param {object} [manifest] must describe the extension
 * @returns {Promise<{ok: true, checks: string[]}>} the checks that applied
 */
export async function runExtensionConformance(extension, manifest) {
  const { protocol, id, kind, capabilities, runtime } = extension ?? {}
  // Copied at once, since a runtime may change the list that it gave.
  const answerOf = async (/** @type {Runtime} */ given) => JSON.parse(JSON.stringify(await describeRuntime(given)))
  const descriptions = runtime ? [await answerOf(runtime), await answerOf(runtime)] : []
  const sample = JSON.stringify({ shape: { protocol, id, kind, capabilities }, descriptions, manifest: manifest ? JSON.stringify(manifest) : '' })

  const { program } = JSON.parse(await readFile(new URL('../bridge.json', import.meta.url), 'utf8'))
  const judging = promisify(execFile)(program.path, ['bridge', 'conformance'], { windowsHide: true })
  judging.child.stdin?.on('error', () => {}).end(sample) // judging says why the program has gone
  const { checks, refusal } = JSON.parse((await judging).stdout)
  if (refusal) throw new Error(refusal)
  return { ok: true, checks }
}

/** What Agora is told of a runtime. @param {Runtime} runtime */
export async function describeRuntime(runtime) {
  if (typeof runtime.execute !== 'function') throw new Error('the runtime has no function execute')
  return { protocol: runtime.protocol, agents: await runtime.describeAgents() }
}
