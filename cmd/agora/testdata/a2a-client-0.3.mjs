// Takes the official JavaScript client of A2A 0.3 through its operations. Usage: URL TOKEN

import assert from 'node:assert/strict'
import { ClientFactory, JsonRpcTransportFactory } from 'a2a-sdk-0.3/client'

const [url, token] = process.argv.slice(2)
const fetchImpl = (address, init) => fetch(address, { ...init, headers: { ...init?.headers, Authorization: `Bearer ${token}` } })
const client = await new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl })] }).createFromUrl(url)
const message = (text) => ({ kind: 'message', messageId: crypto.randomUUID(), role: 'user', parts: [{ kind: 'text', text }] })

const sent = await client.sendMessage({ message: message('hello') })
assert.deepEqual([sent.kind, sent.status.state, sent.artifacts[0].parts], ['task', 'completed', [{ kind: 'text', text: 'You said: hello' }]])
assert.deepEqual(await client.getTask({ id: sent.id }), sent)

const frames = await Array.fromAsync(client.sendMessageStream({ message: message('live') }))
assert.equal(frames[0].kind, 'task')
assert.equal(frames.find((frame) => frame.lastChunk).artifact.parts[0].text, 'You said: live')
assert.deepEqual(
  frames.filter((frame) => frame.final).map((frame) => [frame.kind, frame.status.state]),
  [['status-update', 'completed']],
)

const { id } = await client.sendMessage({ message: message('hang'), configuration: { blocking: false } })
assert.equal((await client.cancelTask({ id })).status.state, 'canceled')
console.log('passed')
