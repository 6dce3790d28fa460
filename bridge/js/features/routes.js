import { once } from 'node:events'
import { messageOf, Unavailable } from '../peer.js'

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Bridge, Route } from '../types.js' */
/** @typedef {{exchange: number, status?: number, headers?: Record<string, string[]>, body: string}} Chunk */

/** @param {Bridge} bridge */
export function install(bridge) {
  /** @type {Map<number, {res: ServerResponse, closed: AbortSignal}>} */
  const open = new Map()
  let lastExchange = 0

  bridge.handle('http/write', async (/** @type {Chunk} */ chunk) => {
    const exchange = open.get(chunk.exchange)
    if (!exchange) throw new Error('the client has gone')
    const { res, closed } = exchange
    const body = begin(res, chunk)
    if (body.length === 0) res.flushHeaders()
    else if (!res.write(body)) await once(res, 'drain', { signal: closed })
  })

  /**
   * @param {Route} route
   * @param {IncomingMessage} req
   * @param {ServerResponse} res
   */
  async function forward(route, req, res) {
    const exchange = ++lastExchange
    const closed = new AbortController()
    res.once('close', () => closed.abort())
    open.set(exchange, { res, closed: closed.signal })
    try {
      const { remoteAddress, remotePort } = req.socket
      const body = await readBody(req, route.maxBody)
      const request = {
        exchange,
        method: req.method,
        url: req.url,
        headers: req.rawHeaders,
        remoteIp: remoteAddress,
        remotePort: String(remotePort),
        body: body?.toString('base64'),
        tooLarge: !body,
        signedOut: route.private && bridge.ctx.get('connection')?.requestRejection?.(req) !== undefined,
      }
      const onceConfigured = route.path === bridge.declaration.settings?.path
      res.end(begin(res, await bridge.call(`route${route.path}`, request, { signal: closed.signal, onceConfigured })))
    } catch (error) {
      fail(res, error)
    } finally {
      open.delete(exchange)
    }
  }

  for (const route of bridge.declaration.routes) {
    /** @param {IncomingMessage} req @param {ServerResponse} res */
    const handler = (req, res) => forward(route, req, res)
    // Without the effect, the route would outlive the plugin.
    bridge.using('webServer', (server, ctx) => ctx.effect(() => server.register({ kind: 'prefix', path: route.path, handler })))
  }
}

/**
 * Resolves with nothing as soon as the body passes `limit`; the rest is discarded.
 * @param {IncomingMessage} req
 * @param {number} limit
 * @returns {Promise<Buffer | undefined>}
 */
function readBody(req, limit) {
  return new Promise((resolve, reject) => {
    /** @type {Buffer[]} */
    const parts = []
    let size = 0
    if (Number(req.headers['content-length']) > limit) resolve(undefined)
    req.on('data', (part) => {
      size += part.length
      if (size > limit) resolve(undefined)
      else parts.push(part)
    })
    req.on('end', () => resolve(Buffer.concat(parts)))
    req.on('error', reject)
  })
}

/**
 * Sets the chunk's status and headers, if it has them, and returns its body.
 * @param {ServerResponse} res
 * @param {Chunk} chunk
 */
function begin(res, { status, headers = {}, body }) {
  if (status) res.statusCode = status
  for (const [name, values] of Object.entries(headers)) res.setHeader(name, values)
  return Buffer.from(body, 'base64')
}

/**
 * @param {ServerResponse} res
 * @param {unknown} error
 */
function fail(res, error) {
  if (res.headersSent || res.destroyed) {
    res.destroy()
    return
  }
  const [status, code] = error instanceof Unavailable ? [503, 'unavailable'] : [500, 'internal']
  for (const name of res.getHeaderNames()) res.removeHeader(name)
  res.writeHead(status, { 'content-type': 'application/json' })
  res.end(JSON.stringify({ ok: false, error: { code, message: messageOf(error) } }))
}
