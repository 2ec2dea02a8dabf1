import { connect } from 'node:net'
import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { MODERN, modern, modernRequest, served } from '../support/raw-http.ts'

/** Writes the same request many times on one connection, without waiting for a response. */
function pipeline(url, count, method, params) {
  const { host, port } = new URL(url)
  const body = JSON.stringify(modernRequest(method, params))
  const mirrored = `mcp-protocol-version: ${MODERN}\r\nmcp-method: ${method}\r\nmcp-name: ${params.name}`
  const head = `POST /mcp HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\n${mirrored}`
  const socket = connect(Number(port), '127.0.0.1')
  socket.write(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(count))
  return socket.resume()
}

test('streams that were queued on one connection all free their places when it closes', async () => {
  let opened = 0
  const registry = new Registry('test', '1', { limits: { streams: 40 } }).use((_request, _ex, next) => {
    opened++
    return next()
  })
  const { url } = await served(registry)
  const socket = pipeline(url, 20, 'subscriptions/listen', { notifications: {} })
  await expect.poll(() => opened).toBe(20)
  socket.destroy()

  const listen = () => modern(url, 'subscriptions/listen', { notifications: {} })
  for (let place = 0; place < 20; place++) await expect.poll(async () => (await listen()).status).toBe(200)
})

test('calls that were queued on one connection are all cancelled when it closes', async () => {
  const signals = []
  const registry = new Registry('test', '1').tool('wait', {}, (_, ex) => new Promise(() => signals.push(ex.signal)))
  const socket = pipeline((await served(registry)).url, 20, 'tools/call', { name: 'wait' })
  await expect.poll(() => signals.length).toBe(20)
  socket.destroy()
  await expect.poll(() => signals.filter(({ aborted }) => aborted).length).toBe(20)
})
