import { once } from 'node:events'

export const AUDIENCE = 'https://catalog.example/mcp'

export async function urlOf(server) {
  await once(server, 'listening')
  return `http://127.0.0.1:${server.address().port}/mcp`
}

/** Serves a fetch handler through Hono's Node adapter, the fastest there is. With `issuer`, a JWT is required. */
export async function listenFetch(handler, issuer) {
  const { serve } = await import('@hono/node-server')
  const verify = issuer && (await verifier(issuer))
  const guarded = async (request) =>
    (await verify(request.headers.get('authorization'))) ? handler(request) : new Response(null, { status: 401 })
  return urlOf(serve({ fetch: verify ? guarded : (request) => handler(request), hostname: '127.0.0.1', port: 0 }))
}

/** Checks an Authorization header with jose, for the peers, which leave token checks to their user. */
export async function verifier(issuer) {
  const { createRemoteJWKSet, jwtVerify } = await import('jose')
  const keys = createRemoteJWKSet(new URL('/jwks', issuer))
  return (header) => jwtVerify(header?.slice('Bearer '.length), keys, { issuer, audience: AUDIENCE }).catch(() => {})
}
