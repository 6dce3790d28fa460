// Answers an agent's question with the official JavaScript client. Usage: URL TOKEN BINDING

import assert from 'node:assert/strict'
import { SendMessageRequest, TaskState } from '@a2a-js/sdk'
import { ClientFactory, ClientFactoryOptions, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client'

const [url, token, binding] = process.argv.slice(2)
const fetchImpl = (address, init) => fetch(address, { ...init, headers: { ...init?.headers, Authorization: `Bearer ${token}` } })
const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })]
const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { transports, preferredTransports: [binding] })
const client = await new ClientFactory(options).createFromUrl(url)
const say = (text, taskId) => SendMessageRequest.fromJSON({ message: { messageId: crypto.randomUUID(), taskId, role: 'ROLE_USER', parts: [{ text }] } })

const { taskId, status } = (await Array.fromAsync(client.sendMessageStream(say('paint it')))).at(-1).payload.value
assert.equal(status.state, TaskState.TASK_STATE_INPUT_REQUIRED)
assert.equal(status.message.parts[0].content.value, 'Which colour?')

const task = await client.sendMessage(say('green', taskId))
assert.equal(task.id, taskId)
console.log(task.artifacts[0].parts[0].content.value)
