// A server with a login, behind fetch handlers that take turns, and a client that speaks raw OAuth to it.
import { createHash } from 'node:crypto'
import { fetchHandler, MemorySessionStore, Registry } from 'pipit-mcp'
import { github, login } from 'pipit-mcp/login'
import { modernRequest } from '../auth/guarded.ts'
import { APP, startGithub } from './mock-providers.ts'
import { userAgent } from './user-agent.ts'

export const ORIGIN = 'https://notes.example'
export const MCP = `${ORIGIN}/mcp`
export const BACK = 'https://host.example/back'
export const SECRET = 'a secret that is only for these tests'
export const VERIFIER = 'a-verifier-of-at-least-forty-three-characters'

export function notes(auth, options = {}) {
  return new Registry('notes', '1', options)
    .tool('whoami', {}, (_input, ex) => JSON.stringify(ex.principal))
    .tool('write', { scopes: ['write'] }, () => 'written')
    .tool('token', {}, (_input, ex) => auth.providerToken(ex))
}

/** `stores` has one for each worker. Without `provider`, a stand-in for GitHub is started. */
export async function startSite({ stores = [new MemorySessionStore()], hub, publicUrl = MCP, mock, ...options } = {}) {
  const upstream = mock ?? (options.provider ? undefined : await startGithub())
  const { origin } = new URL(publicUrl)
  const errors = []
  const workers = stores.map((sessionStore) => {
    const provider = options.provider ?? github({ ...APP, url: upstream.url })
    const auth = login({ provider, secret: SECRET, allow: () => ({ scopes: ['read', 'write'] }), ...options })
    return {
      auth,
      handle: fetchHandler(notes(auth, { sessionStore, hub, onError: (error) => errors.push(error) }), {
        auth,
        publicUrl,
      }),
    }
  })
  let turn = 0
  const send = (url, init) => {
    const request = new Request(url, init)
    return new URL(request.url).origin === origin ? workers[turn++ % workers.length].handle(request) : fetch(request)
  }
  const endpoints = origin + (options.basePath ?? '')

  async function post(path, body, headers) {
    const response = await send(`${endpoints}/oauth/${path}`, { method: 'POST', body, headers })
    return { status: response.status, headers: response.headers, ...(await response.json()) }
  }
  const form = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined))

  const site = {
    mock: upstream,
    auth: workers[0].auth,
    errors,
    send,
    browser: () => userAgent(send),
    register: (fields = {}) =>
      post(
        'register',
        JSON.stringify({ client_name: 'Host', redirect_uris: [BACK], token_endpoint_auth_method: 'none', ...fields }),
        { 'content-type': 'application/json' },
      ),
    authorizeUrl: (client_id, fields = {}) =>
      `${endpoints}/oauth/authorize?${form({
        response_type: 'code',
        client_id,
        redirect_uri: BACK,
        state: 'the state',
        code_challenge: createHash('sha256').update(VERIFIER).digest('base64url'),
        code_challenge_method: 'S256',
        resource: publicUrl,
        ...fields,
      })}`,
    /** The parameters with which the browser comes back to the client. */
    async authorize(clientId, fields) {
      const url = site.authorizeUrl(clientId ?? (await site.register()).client_id, fields)
      return Object.fromEntries((await site.browser().signIn(url)).searchParams)
    },
    redeem: (client_id, code, fields, headers) =>
      post(
        'token',
        form({ grant_type: 'authorization_code', client_id, code, code_verifier: VERIFIER, ...fields }),
        headers,
      ),
    refresh: async ({ client_id, refresh_token }, fields) => ({
      client_id,
      ...(await post('token', form({ grant_type: 'refresh_token', client_id, refresh_token, ...fields }))),
    }),
    revoke: (client_id, token) => post('revoke', form({ client_id, token })),
    async signIn(fields, clientId) {
      const client_id = clientId ?? (await site.register()).client_id
      return { client_id, ...(await site.redeem(client_id, (await site.authorize(client_id, fields)).code)) }
    },
    async call({ access_token }, name = 'whoami') {
      const response = await send(
        modernRequest(publicUrl, 'tools/call', { name }, { authorization: `Bearer ${access_token}` }),
      )
      const { result, error } = await response.json()
      return { status: response.status, headers: response.headers, text: result?.content[0].text, error }
    },
    whoami: async (tokens) => JSON.parse((await site.call(tokens)).text),
  }
  return site
}

/** A store that also shows everything that was written to it. */
export function recordingStore(options) {
  const store = new MemorySessionStore(options)
  const written = new Map()
  return {
    written,
    create: (key, value, ...rest) => written.set(key, value) && store.create(key, value, ...rest),
    compareAndSet: (key, version, value, ...rest) =>
      written.set(key, value) && store.compareAndSet(key, version, value, ...rest),
    get: (key) => store.get(key),
    touch: (key, ttlMs) => store.touch(key, ttlMs),
    delete: (key) => store.delete(key),
  }
}
