import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'

/** A TCP relay in front of a test's database, to cut or silence the line. It lasts until the end of the test. */
export async function relayTo(target: string) {
  const url = new URL(target)
  const port = Number(url.port)
  const lines = new Set<[Socket, Socket]>()
  let state: 'open' | 'cut' | 'silent' = 'open'

  const server = createServer({ noDelay: true }, (near) => {
    if (state === 'cut') return near.destroy()
    const far = connect({ port, host: '127.0.0.1', noDelay: true })
    const line: [Socket, Socket] = [near, far]
    lines.add(line)
    for (const socket of line) {
      socket.on('error', () => {})
      socket.on('close', () => {
        lines.delete(line)
        for (const end of line) end.destroy()
      })
    }
    near.on('data', () => relay.packets++)
    if (state === 'open') near.pipe(far).pipe(near)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  url.port = String(server.address().port)

  const relay = {
    target: url.href,
    /** How often clients have sent something. */
    packets: 0,
    connections: () => lines.size,
    cut() {
      state = 'cut'
      for (const [near] of lines) near.destroy()
    },
    /** Like a dropped route: connections stay up and carry nothing, even once new ones work again. */
    silence() {
      state = 'silent'
      for (const line of lines) for (const socket of line) socket.unpipe().resume()
    },
    mend() {
      state = 'open'
    },
  }
  onTestFinished(() => {
    relay.cut()
    server.close()
  })
  return relay
}
