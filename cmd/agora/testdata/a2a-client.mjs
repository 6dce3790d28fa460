// Takes the official JavaScript client through each operation. Usage: URL TOKEN BINDING

import assert from 'node:assert/strict'
import { CancelTaskRequest, GetTaskRequest, ListTasksRequest, SendMessageRequest, SubscribeToTaskRequest, TaskState } from '@a2a-js/sdk'
import { ClientFactory, ClientFactoryOptions, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client'

const [url, token, binding] = process.argv.slice(2)
const posted = []
const fetchImpl = (address, init) => {
  const headers = new Headers(init?.headers)
  headers.set('Authorization', `Bearer ${token}`)
  posted.push(String(init?.body))
  return fetch(address, { ...init, headers })
}
const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })]
const client = await new ClientFactory(ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { transports, preferredTransports: [binding] })).createFromUrl(url)

const request = (text, configuration) => SendMessageRequest.fromJSON({ message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text }] }, configuration })
const textOf = (artifact) => artifact.parts.map((part) => part.content.value).join('')

const sent = await client.sendMessage(request('héllo <b>'))
assert.equal(sent.status.state, TaskState.TASK_STATE_COMPLETED)
assert.equal(textOf(sent.artifacts[0]), 'You said: héllo <b>')
assert.equal(posted.at(-1).includes('"jsonrpc"'), binding === 'JSONRPC')
assert.deepEqual(await client.getTask(GetTaskRequest.fromJSON({ id: sent.id })), sent)

const frames = (await Array.fromAsync(client.sendMessageStream(request('live')))).map((frame) => frame.payload)
assert.equal(frames[0].$case, 'task')
assert.equal(frames.at(-1).value.status.state, TaskState.TASK_STATE_COMPLETED)
const chunks = frames.filter((frame) => frame.value.artifact?.name === 'StreamText')
assert.equal(chunks.map((frame) => textOf(frame.value.artifact)).join(''), 'You said: live')

const { id } = await client.sendMessage(request('hang', { returnImmediately: true }))
let last
for await (const { payload } of client.resubscribeTask(SubscribeToTaskRequest.fromJSON({ id }))) {
  last = payload.value
  if (last.artifact?.name === 'StreamText') assert.equal((await client.cancelTask(CancelTaskRequest.fromJSON({ id }))).status.state, TaskState.TASK_STATE_CANCELED)
}
assert.equal(last.status.state, TaskState.TASK_STATE_CANCELED)

const first = await client.listTasks(ListTasksRequest.fromJSON({ pageSize: 2 }))
const second = await client.listTasks(ListTasksRequest.fromJSON({ pageSize: 2, pageToken: first.nextPageToken }))
assert.deepEqual(
  [...first.tasks, ...second.tasks].map((task) => task.id),
  [id, frames[0].value.id, sent.id],
)
assert.deepEqual([first.totalSize, second.nextPageToken], [3, ''])

await assert.rejects(client.getTask(GetTaskRequest.fromJSON({ id: 'missing' })), { name: /TaskNotFound/ })
await assert.rejects(client.cancelTask(CancelTaskRequest.fromJSON({ id: sent.id })), { name: /TaskNotCancelable/ })
await assert.rejects(Array.fromAsync(client.resubscribeTask(SubscribeToTaskRequest.fromJSON({ id: sent.id }))), { name: /UnsupportedOperation/ })
console.log('passed')
