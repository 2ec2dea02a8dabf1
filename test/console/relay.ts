import { once } from 'node:events'
import { createServer, request, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { pipeline } from 'node:stream'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** Stands between the browser and a server, so that a test can answer in the server's place or cut its streams. */
export async function relayTo(target: string) {
  const relay = {
    consoleUrl: '',
    /** Gets each request to the endpoint with its JSON-RPC method, or its HTTP one. True keeps it from the server. */
    intercept: (_method: string, _response: ServerResponse, _id: unknown): unknown => false,
    cut: () => server.closeAllConnections(),
  }
  const server = createServer(async (incoming, response) => {
    const { url = '', method, headers } = incoming
    const body = await text(incoming)
    const message = JSON.parse(body || '{}')
    if (!url.startsWith('/console') && relay.intercept(message.method ?? method, response, message.id)) return
    const outgoing = request(new URL(url, target), { method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders()
      pipeline(answer, response, () => {})
    })
    outgoing.on('error', () => response.destroy()).end(body)
    response.on('close', () => outgoing.destroy())
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  relay.consoleUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/console`
  return relay
}
