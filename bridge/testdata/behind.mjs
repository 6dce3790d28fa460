// A program that never catches up with its input, on a clock that the test moves.

import assert from 'node:assert/strict'
import { PassThrough } from 'node:stream'
import { mock } from 'node:test'
import { StdioPeer } from '../js/peer.js'

mock.timers.enable({ apis: ['setTimeout'] })
const answers = new PassThrough()
let broken = ''
const peer = new StdioPeer(answers, new PassThrough(), new Map(), (reason) => {
  broken = reason
})
const body = ' '.repeat(1 << 20)
const calls = Array.from({ length: 40 }, () => peer.call('size', body))

mock.timers.tick(4000)
answers.write('\x1e{"id":1}\n')
await calls[0]
mock.timers.tick(4000)
assert.equal(broken, '')
mock.timers.tick(1000)
assert.equal(broken, 'stopped reading its input')
