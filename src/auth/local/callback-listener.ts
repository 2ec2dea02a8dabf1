import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { reachOf } from '../../network/addresses.ts'
import { nodeModule } from './node-modules.ts'
import { openSystemBrowser } from './system-browser.ts'

export interface CallbackListener {
  redirectUri: string
  /** Opens the page, and resolves to the URL that the browser comes back to. */
  authorize(url: URL): Promise<URL>
  close(): void
}

const ANY_PORT = 'http://127.0.0.1:0/callback'

/** Listens on loopback (RFC 8252). `registered`, the address used last time, is taken again if it is free. */
export async function listenForCallback(
  options: { redirectUri?: string | undefined; openBrowser?: ((url: URL) => unknown) | undefined },
  registered: string | undefined,
): Promise<CallbackListener> {
  const { createServer } = await nodeModule('http')
  let awaited: { state: string | null; resolve(url: URL): void } | undefined

  const server = createServer((request, response) => {
    const target = request.url ?? ''
    const url = URL.canParse(target, redirectUri) ? new URL(target, redirectUri) : undefined
    const headers = { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store', connection: 'close' }
    // Any web page can make the browser call this port. Without the state, it cannot end the sign-in.
    if (!url || !awaited || url.searchParams.get('state') !== awaited.state) {
      response.writeHead(404, headers).end('This is not the sign-in that is being waited for.')
      return
    }
    const { resolve } = awaited
    const outcome = url.searchParams.has('code')
      ? 'You can close this tab'
      : 'The sign-in did not succeed. Close this tab'
    response.on('close', () => resolve(url))
    response.writeHead(200, headers).end(`${outcome} and go back to the program.`)
  })

  const redirectUri = options.redirectUri
    ? await listen(server, options.redirectUri)
    : await listen(server, registered ?? ANY_PORT).catch(() => listen(server, ANY_PORT))
  return {
    redirectUri,
    authorize: (url) =>
      new Promise((resolve, reject) => {
        awaited = { state: url.searchParams.get('state'), resolve }
        Promise.resolve((options.openBrowser ?? openSystemBrowser)(url)).catch(reject)
      }),
    close: () => server.close().closeAllConnections(),
  }
}

/** Resolves to the URI as it was given, but with the port filled in if that was 0. */
async function listen(server: Server, uri: string): Promise<string> {
  const url = new URL(uri)
  if (url.protocol !== 'http:' || reachOf(url) !== 'loopback') {
    throw new TypeError(`Cannot listen at ${uri}. Make \`redirectUri\` an http://127.0.0.1 URL, or pass \`authorize\`.`)
  }
  const host = url.hostname.endsWith('localhost') ? '127.0.0.1' : url.hostname.replace(/[[\]]/g, '')
  await new Promise<void>((resolve, reject) => {
    server.once('error', (cause) => {
      reject(new Error(`Cannot listen at ${uri} for the sign-in. Free the port, or change \`redirectUri\`.`, { cause }))
    })
    server.listen(Number(url.port || 80), host, resolve)
  })
  if (url.port !== '0') return uri
  url.port = String((server.address() as AddressInfo).port)
  return url.href
}
