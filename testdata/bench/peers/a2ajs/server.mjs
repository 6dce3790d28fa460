// The stock @a2a-js/sdk server on express, with its in-memory task store and an agent
// that does what the Go package ../../script says. It listens on loopback and prints {"url": ...}.
import { TaskState } from '@a2a-js/sdk'
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server'
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express'
import express from 'express'

const chunkBytes = 40

const agent = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const status = (state) => ({ state, timestamp: new Date().toISOString() })
    const enter = (state) => bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: status(state) }))
    const write = (artifactId, name, value, place) =>
      bus.publish(AgentEvent.artifactUpdate({ taskId, contextId, artifact: { artifactId, name, parts: [{ content: { $case: 'text', value } }] }, ...place }))

    bus.publish(AgentEvent.task({ id: taskId, contextId, status: status(TaskState.TASK_STATE_SUBMITTED), history: [userMessage], artifacts: [] }))
    enter(TaskState.TASK_STATE_WORKING)
    let answer = userMessage.parts[0].content.value
    if (answer === 'hold') return new Promise(() => {})
    if (answer.startsWith('stream ')) {
      const [, count, tag] = answer.split(' ')
      answer = ''
      for (let i = 0; i < Number(count); i++) {
        const chunk = tag.padEnd(chunkBytes - String(i).length, '.') + i
        write('stream-text', 'StreamText', chunk, { append: i > 0 })
        answer += chunk
      }
    }
    write('result', 'Result', answer, { lastChunk: true })
    enter(TaskState.TASK_STATE_COMPLETED)
    bus.finished()
  },
  async cancelTask() {
    throw new Error('the benchmark cancels nothing')
  },
}

const card = {
  name: 'peer',
  version: '1',
  capabilities: { streaming: true },
  supportedInterfaces: [{ url: '/a2a', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
}
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), agent)
const server = express()
  .disable('etag')
  .disable('x-powered-by')
  .use('/a2a', jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(0, '127.0.0.1', 4096, () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })))
// Under load its event loop can stall for longer than this timeout, which would cut waiting clients off.
server.keepAliveTimeout = 0
