// A publisher's own test, run where the generated package can be imported by its name.

import assert from 'node:assert/strict'
import { runExtensionConformance } from 'dsh-agora-plugin/sdk'

const agent = { agent_ref: 'shout', display_name: null, preset: null, roles: [], capabilities: [] }
const runtime = { protocol: 'dsh-agora.runtime/v1', describeAgents: async () => [agent], execute: () => assert.fail('it was run') }
const extension = { protocol: 'dsh-agora.extension/v1', id: 'shout', kind: 'runtime', capabilities: ['runtime.execute'], runtime }
const manifest = {
  protocol: 'dsh-agora.extension-manifest/v1',
  id: 'shout',
  version: '1.0.0',
  kind: 'runtime',
  integrity_sha256: '0'.repeat(64),
  capabilities: ['runtime.execute'],
  permissions: [{ capability: 'runtime.execute', resources: ['dsh:*:shout'] }],
  publisher: { id: 'acme', key_id: '1' },
}

const ofEveryKind = ['extension-shape', 'capability-uniqueness']
assert.deepEqual(await runExtensionConformance(extension, manifest), {
  ok: true,
  checks: [...ofEveryKind, 'runtime-protocol', 'runtime-deterministic-agents', 'runtime-unique-agent-refs', 'manifest-capability-permissions'],
})
assert.deepEqual((await runExtensionConformance({ ...extension, kind: 'policy', capabilities: [], runtime: undefined })).checks, ofEveryKind)

let asked = 0
const describing = (describeAgents) => ({ ...extension, runtime: { ...runtime, describeAgents } })
for (const [refusal, ...subject] of [
  [/^Error: the extension does not conform:\nunique-capabilities: a capability is listed twice$/, { ...extension, capabilities: ['a', 'a'] }],
  [/protocol must be dsh-agora.runtime/, { ...extension, runtime: { ...runtime, protocol: 'other' } }],
  [/two different answers/, describing(() => [{ ...agent, model: `m${asked++}` }])],
  [/shout is listed twice/, describing(() => [agent, agent])],
  [/out of order/, describing(() => Promise.reject(new Error('out of order')))],
  [/manifest-alignment/, extension, { ...manifest, permissions: [] }],
  [/manifest is malformed/, extension, { ...manifest, stray: 1 }],
  [/protocol must be dsh-agora.extension/, undefined],
]) {
  await assert.rejects(runExtensionConformance(...subject), refusal)
}
