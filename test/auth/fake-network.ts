// An MCP server and its authorization server behind a fetch that opens no socket, so that tests can bend either.
import { Client, fetchHandler, Registry } from 'pipit-mcp'
import { bearer, oauth } from 'pipit-mcp/auth'

export const MCP = 'https://h.example/mcp'
export const ISSUER = 'https://as.example'
export const RESOURCE_METADATA = 'https://h.example/.well-known/oauth-protected-resource/mcp'
export const ISSUER_METADATA = `${ISSUER}/.well-known/oauth-authorization-server`

export function fakeNetwork() {
  const accessTokens = new Map()
  const refreshTokens = new Map()
  let serial = 0
  const registry = new Registry('notes', '1')
    .tool('read', { scopes: ['read'] }, () => 'read')
    .tool('write', { scopes: ['write'] }, () => 'written')
  const auth = bearer({ issuer: ISSUER, scopesSupported: ['read'], verify: (token) => accessTokens.get(token) })
  const mcp = fetchHandler(registry, { auth, publicUrl: MCP })

  function issue(form) {
    const renewed = refreshTokens.get(form.refresh_token)
    refreshTokens.delete(form.refresh_token)
    if (form.refresh_token && renewed === undefined) return Response.json({ error: 'invalid_grant' }, { status: 400 })
    const asked = renewed ?? (form.code ? net.signIns.at(-1).scope : form.scope) ?? ''
    const scopes = asked.split(' ').filter((scope) => !net.withheld.includes(scope))
    const [access_token, refresh_token] = [`access-${++serial}-Zq8wK`, `refresh-${serial}-Xv3pL`]
    accessTokens.set(access_token, { subject: 'ada', scopes })
    refreshTokens.set(refresh_token, asked)
    return Response.json({
      access_token,
      refresh_token,
      token_type: 'Bearer',
      expires_in: 3600,
      scope: scopes.join(' '),
    })
  }

  const net = {
    requests: [],
    signIns: [],
    /** Scopes that the user does not consent to. */
    withheld: [],
    accessTokens,
    refreshTokens,
    issue,
    resource: { resource: MCP, authorization_servers: [ISSUER] },
    issuer: {
      issuer: ISSUER,
      authorization_endpoint: `${ISSUER}/authorize`,
      token_endpoint: `${ISSUER}/token`,
      registration_endpoint: `${ISSUER}/register`,
      code_challenge_methods_supported: ['S256'],
    },
    routes: {
      [MCP]: (request) => mcp(request),
      [RESOURCE_METADATA]: () => Response.json(net.resource),
      [ISSUER_METADATA]: () => Response.json(net.issuer),
      [`${ISSUER}/register`]: () => Response.json({ client_id: `client-${++serial}` }, { status: 201 }),
      [`${ISSUER}/token`]: (_request, form) => issue(form),
    },
    async fetch(input, init) {
      const request = new Request(input, init)
      const body = await request.clone().text()
      const form = Object.fromEntries(new URLSearchParams(body))
      net.requests.push({ url: request.url, headers: Object.fromEntries(request.headers), body, form })
      return net.routes[request.url]?.(request, form) ?? new Response('Not found', { status: 404 })
    },
    sentTo: (url) => net.requests.filter((request) => request.url.startsWith(url)),
    grants: () => net.sentTo(`${ISSUER}/token`).map(({ form }) => form.grant_type),
    approve(page) {
      const query = Object.fromEntries(page.searchParams)
      net.signIns.push(query)
      return `${query.redirect_uri}?code=code-Jm4tR9&state=${query.state}`
    },
    oauth: (options = {}) => oauth({ redirectUri: 'https://app.example/back', authorize: net.approve, ...options }),
    client: (auth = net.oauth(), url = MCP) =>
      new Client(url, { auth, fetch: net.fetch, protocolVersion: '2026-07-28' }),
  }
  return net
}

export const textOf = async (call) => (await call).content[0].text

export const failureOf = (call) =>
  call.then(
    () => Promise.reject(new Error('The call succeeded.')),
    (error) => error,
  )
