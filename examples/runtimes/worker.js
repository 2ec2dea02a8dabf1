import { fetchHandler } from 'pipit-mcp'
import { kitchen } from './kitchen.js'

// workerd notices that a client has hung up only when it next writes to it.
const options = { keepAliveMs: 1000 }
const extras = (request) => ({ remoteAddress: request.headers.get('cf-connecting-ip') ?? undefined })

// All of a Durable Object's requests reach one instance, which outlives each of them. So all of the protocol works in one.
export class Kitchen {
  #mcp = fetchHandler(kitchen(), options)

  fetch(request) {
    return this.#mcp(request, extras(request))
  }
}

// A plain worker has many instances that share nothing, so it offers only what needs no session and no hub.
const stateless = fetchHandler(kitchen({ protocolVersions: ['2026-07-28'], notifications: false }), options)

export default {
  fetch(request, env, ctx) {
    const { pathname } = new URL(request.url)
    if (pathname === '/mcp') return env.KITCHEN.getByName('kitchen').fetch(request)
    if (pathname === '/stateless/mcp') return stateless(request, extras(request), ctx)
    return new Response('Not found', { status: 404 })
  },
}
