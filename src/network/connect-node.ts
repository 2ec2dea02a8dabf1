import dns from 'node:dns/promises'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { Readable } from 'node:stream'
import type { AddressCheck, Connector } from './connector.ts'

const WITHOUT_BODY = [204, 205, 304]

/** Connects to the very addresses that were checked, so that a second answer from DNS cannot lead elsewhere. */
export const connect: Connector = async (url, init, addresses) => {
  const request = new Request(url, init)
  const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined
  const module = url.protocol === 'https:' ? https : http
  // An agent for each request: a pooled socket may have been opened under another check, or none. It takes the global
  // agent's settings, such as a proxy and further certificate authorities.
  const { options: settings } = module.globalAgent as { options?: https.AgentOptions }
  const agent = new module.Agent({ ...settings, keepAlive: false, lookup: checkedLookup(addresses) })
  const headers = { 'user-agent': 'pipit-mcp', ...Object.fromEntries(request.headers) }
  const options = { agent, headers, method: request.method, signal: init.signal ?? undefined }
  const message = await new Promise<IncomingMessage>((resolve, reject) => {
    module
      .request(url, options, resolve)
      .on('error', (error) => reject(init.signal?.aborted ? init.signal.reason : error))
      .end(body)
  })
  try {
    return responseOf(message)
  } catch (error) {
    message.destroy()
    throw error
  }
}

function checkedLookup({ resolve = systemResolver, check }: AddressCheck): LookupFunction {
  async function find(hostname: string): Promise<[string, ...string[]]> {
    const [first, ...others] = await resolve(hostname)
    if (!first) throw new Error(`${hostname} has no address.`)
    await check([first, ...others])
    return [first, ...others]
  }
  return (hostname, { all }, done) => {
    find(hostname).then(
      (found) => {
        const entries = found.map((address) => ({ address, family: isIP(address) }))
        done(null, all ? entries : found[0], isIP(found[0]))
      },
      (error) => done(error, ''),
    )
  }
}

async function systemResolver(hostname: string): Promise<string[]> {
  return (await dns.lookup(hostname, { all: true })).map(({ address }) => address)
}

function responseOf(message: IncomingMessage): Response {
  const status = message.statusCode as number
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(message.headersDistinct)) {
    for (const value of values) headers.append(name, value)
  }
  if (!WITHOUT_BODY.includes(status))
    return new Response(Readable.toWeb(message) as ReadableStream, { status, headers })
  message.resume()
  return new Response(null, { status, headers })
}
