// Registers whatever extension a test describes with `/publisher VERB JSON`.

import { readFileSync } from 'node:fs'

/** @import { Registry, Runtime } from 'dsh-agora-plugin/sdk' */

export const name = 'test-publisher'
export const inject = ['commands']

/** @returns {never} */
function fail() {
  throw new Error('out of order')
}

/** @param {any} ctx */
export function apply(ctx) {
  /** @type {string[]} */
  const calls = []
  const withdrawals = new Map()
  const registry = () => /** @type {Registry} */ (ctx.get('dshAgora'))

  /** @param {{id: string, agents: string[], claims?: boolean, broken?: boolean, fickle?: boolean}} spec @returns {Runtime} */
  const runtimeOf = ({ id, agents, claims, broken, fickle }) => ({
    protocol: 'dsh-agora.runtime/v1',
    describeAgents() {
      calls.push(`${id} describes`)
      return agents.map((agent_ref) => ({ agent_ref, model: fickle ? `m${calls.length}` : 'm' }))
    },
    supportsTarget: broken ? fail : claims ? (target) => calls.push(`${id} is asked about ${target}`) > 0 : undefined,
    cancel: (sessionId) => calls.push(`${id} cancels ${sessionId}`),
    async execute(dispatch, signal, { reportProgress }) {
      if (dispatch.prompt === 'throw') fail()
      if (dispatch.prompt === 'mumble') return /** @type {any} */ ({})
      // Slips that must not end DSH.
      void reportProgress({ phase: '' })
      signal.addEventListener('abort', fail)
      signal.onabort = async () => fail()
      await reportProgress({ phase: 'thinking', percent: 50, details: { session_id: 'session-1' } })
      if (dispatch.prompt === 'hang') await new Promise((resolve) => signal.addEventListener('abort', () => resolve(calls.push(`${id} is aborted`))))
      const resultEnvelope = { claims: [{ id: 'c1', statement: 'It works' }], usage: { input_tokens: 7 }, environment: { model: 'm2' } }
      return { sessionId: 'session-1', answer: `${id}: ${dispatch.prompt} in ${dispatch.session_id}`, resultEnvelope }
    },
  })

  /** @type {Record<string, (argument: any) => unknown>} */
  const verbs = {
    register(spec) {
      const { id, kind = 'runtime', capabilities = ['runtime.execute'], manifest } = spec
      const extension = { protocol: 'dsh-agora.extension/v1', id, kind, capabilities, runtime: spec.agents && runtimeOf(spec), metadata: { of: id } }
      const withdraw = registry().registerExtension(extension, manifest, spec.package && readFileSync(spec.package))
      return withdraw.admitted.then(
        () => withdrawals.set(id, withdraw) && 'admitted',
        (error) => error.message,
      )
    },
    withdraw: (id) => withdrawals.get(id)() ?? 'done',
    list: () => registry().listExtensions(),
    calls: () => calls,
  }
  ctx.commands.register({
    name: 'publisher',
    description: 'Drive the test publisher',
    input: { hint: 'verb' },
    /** @param {{rawInput: string}} invocation */
    async handler({ rawInput }) {
      const [verb = '', ...rest] = rawInput.trim().split(' ')
      return { kind: 'success', text: JSON.stringify(await verbs[verb]?.(JSON.parse(rest.join(' ')))) }
    },
  })
}
