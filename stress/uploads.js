// Bodies that never finish: many that trickle, some that stop just short of the limit, and some sent a byte at a time.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually, measure, textOf, withBystander, withServer } from './target.js'

/** The server has room for 16 bodies of the largest size. */
const NEARLY_WHOLE = 40
const BYTEWISE = 4

async function beginUpload(url, framing) {
  const { host, port } = new URL(url)
  const socket = connect(Number(port), '127.0.0.1').on('error', () => undefined)
  await once(socket, 'connect')
  socket.write(`POST /mcp HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\n${framing}\r\n\r\n`)
  return socket
}

const write = (socket, bytes) => new Promise((resolve) => socket.write(bytes, resolve))

export function uploads({ trickling, messageBytes }) {
  return withServer({ limits: { messageBytes } }, ({ url, client }) =>
    withBystander(url, async () => {
      const before = await measure(client)
      const begin = async (count, framing) => {
        const sockets = []
        while (sockets.length < count) sockets.push(await beginUpload(url, framing))
        return sockets
      }
      const slow = await begin(trickling, 'content-length: 60000')
      const bytewise = await begin(BYTEWISE, 'transfer-encoding: chunked')
      const large = await begin(NEARLY_WHOLE, `content-length: ${messageBytes}`)
      let refused = 0
      for (const socket of large) socket.once('data', (head) => String(head).startsWith('HTTP/1.1 503') && refused++)

      const [pieces, almost] = [
        Buffer.from('1\r\n \r\n'.repeat(messageBytes / 16)),
        Buffer.alloc(messageBytes - 1, ' '),
      ]
      await Promise.all(bytewise.map((socket) => write(socket, pieces)))
      await Promise.all(large.map((socket) => write(socket, almost)))
      for (let round = 0; round < 10; round++)
        await Promise.all([sleep(100), ...slow.map((socket) => write(socket, ' '))])
      await eventually(() => assert.ok(refused >= NEARLY_WHOLE - 16, `Only ${refused} large uploads were refused.`))
      const held = await measure(client)
      assert.ok(held.heapMiB - before.heapMiB < 8 + trickling / 100 + (2 * 16 * messageBytes) / 2 ** 20)

      for (const socket of [...slow, ...bytewise, ...large]) socket.resetAndDestroy()
      const after = await eventually(async () => {
        const figures = await measure(client)
        assert.ok(figures.heapMiB - before.heapMiB < 8, `${figures.heapMiB} MiB are held after the hang-ups.`)
        return figures
      })
      const text = 'x'.repeat(messageBytes / 2)
      assert.ok(textOf(await client.callTool('echo', { text })) === text)
      return {
        'uploads: trickling, bytewise, nearly whole': [trickling, BYTEWISE, NEARLY_WHOLE],
        'refused with 503': refused,
        'heap before, while held, and after, MiB': [before.heapMiB, held.heapMiB, after.heapMiB],
        'peak resident, MiB': after.peakMiB,
      }
    }),
  )
}
