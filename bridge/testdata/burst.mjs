// Makes more calls in one tick than may be unread, and reports how they ended.

import { StdioPeer } from '../js/peer.js'

const peer = new StdioPeer(process.stdin, process.stdout, new Map(), (reason) => {
  throw new Error(`the program ${reason}`)
})
const body = ' '.repeat(1 << 20)
const sizes = await Promise.all(Array.from({ length: 70 }, () => peer.call('size', body)))
peer.notify('answered', sizes.filter((size) => size === body.length).length)
