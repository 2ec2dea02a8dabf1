// The ways in which real authorization servers, and the MCP servers that name them, depart from the rules.
import { ISSUER, ISSUER_METADATA, MCP, RESOURCE_METADATA } from './fake-network.ts'

const TOKEN = `${ISSUER}/token`
const REGISTER = `${ISSUER}/register`
const SECRET = 'c2VjcmV0+Lw/x=='

const answering = (status, body, headers) => () =>
  typeof body === 'object' ? Response.json(body, { status, headers }) : new Response(body ?? null, { status, headers })

/** Changes what a route answers. `change` gets the JSON of each successful answer, and gives new JSON or a response. */
const rewriting = (url, change) => (net) => {
  const inner = net.routes[url]
  net.routes[url] = async (request, form) => {
    const response = await inner(request, form)
    if (!response.ok || !response.headers.get('content-type')?.includes('json')) return response
    const changed = change(await response.json(), form)
    return changed instanceof Response ? changed : Response.json(changed, { status: response.status })
  }
}

/** Puts a check in front of a route. `refuse` gives a response, or nothing to let the request through. */
const guarding = (url, refuse) => (net) => {
  const inner = net.routes[url]
  net.routes[url] = async (request, form) => (await refuse(request, form, net)) || inner(request, form)
}

const moving = (from, to, status) => (net) => {
  net.routes[to] = net.routes[from]
  net.routes[from] = answering(status, undefined, status >= 300 && status < 400 ? { location: to } : {})
}

const challenging = (header) =>
  guarding(MCP, (request, _form, net) => {
    const isKnown = net.accessTokens.has(request.headers.get('authorization')?.slice(7))
    return !isKnown && answering(401, undefined, header ? { 'www-authenticate': header } : {})()
  })

const deadTokenAnswer = (status, body) =>
  guarding(
    TOKEN,
    (_request, form, net) =>
      form.refresh_token && !net.refreshTokens.has(form.refresh_token) && answering(status, body)(),
  )

/** Registration gives a secret, which the token endpoint takes in one form alone. */
const withSecret = (listed, echoed, accepts) => (net) => {
  net.issuer.token_endpoint_auth_methods_supported = listed
  rewriting(REGISTER, (client) => ({ ...client, client_secret: SECRET, token_endpoint_auth_method: echoed }))(net)
  guarding(TOKEN, (request, form) => {
    const basic = atob(request.headers.get('authorization')?.slice(6) ?? '').split(':')[1]
    return !accepts(basic, form) && answering(401, { error: 'invalid_client' })()
  })(net)
}

const setting = (document, fields) => (net) => void Object.assign(net[document], fields)
const tokens = (fields) => rewriting(TOKEN, (body) => ({ ...body, ...fields }))

/** By the part that they bend. One of each part may apply at a time, in this order. */
export const BENDS = {
  'resource metadata': {
    'for the origin': setting('resource', { resource: 'https://h.example' }),
    'with a slash after the resource': setting('resource', { resource: `${MCP}/` }),
    'with a slash after the issuer': setting('resource', { authorization_servers: [`${ISSUER}/`] }),
    'with two issuers': setting('resource', { authorization_servers: [ISSUER, 'https://second.example'] }),
    'with scopes': setting('resource', { scopes_supported: ['read', 'offline_access'] }),
    'behind a redirect': moving(RESOURCE_METADATA, 'https://h.example/metadata', 301),
    'at the root alone': moving(RESOURCE_METADATA, 'https://h.example/.well-known/oauth-protected-resource', 404),
    'at the root, after a 502': moving(
      RESOURCE_METADATA,
      'https://h.example/.well-known/oauth-protected-resource',
      502,
    ),
    'with a byte order mark': rewriting(RESOURCE_METADATA, (body) => new Response(`\uFEFF${JSON.stringify(body)}`)),
    'with status 203': rewriting(RESOURCE_METADATA, (body) => Response.json(body, { status: 203 })),
  },
  'issuer metadata': {
    'in the OpenID document': moving(ISSUER_METADATA, `${ISSUER}/.well-known/openid-configuration`, 404),
    'in the OpenID document, after a 403': moving(ISSUER_METADATA, `${ISSUER}/.well-known/openid-configuration`, 403),
    'in the OpenID document, after a 502': moving(ISSUER_METADATA, `${ISSUER}/.well-known/openid-configuration`, 502),
    'behind a redirect': moving(ISSUER_METADATA, `${ISSUER}/metadata`, 302),
    'as plain text': rewriting(ISSUER_METADATA, (body) => new Response(JSON.stringify(body))),
    'with offline_access': setting('issuer', { scopes_supported: ['read', 'offline_access'] }),
    'without the refresh grant': setting('issuer', { grant_types_supported: ['authorization_code'] }),
    'with a query in the sign-in page': setting('issuer', { authorization_endpoint: `${ISSUER}/authorize?p=policy` }),
  },
  challenge: {
    absent: challenging(undefined),
    bare: challenging('Bearer scope="read"'),
    'in lower case, unquoted': challenging(`bearer scope=read, resource_metadata=${RESOURCE_METADATA}`),
    'with a relative URL': challenging(
      'Bearer scope="read", resource_metadata="/.well-known/oauth-protected-resource/mcp"',
    ),
    'with a URL that is none': challenging('Bearer scope="read", resource_metadata="http://"'),
  },
  registration: {
    'with status 200': rewriting(REGISTER, (body) => Response.json(body)),
    'with an empty secret': rewriting(REGISTER, (body) => ({ ...body, client_secret: '' })),
    'with a secret that never expires': rewriting(REGISTER, (body) => ({ ...body, client_secret_expires_at: 0 })),
    'with fewer scopes': rewriting(REGISTER, (body) => ({ ...body, scope: 'openid' })),
    'behind a 308': moving(REGISTER, `${REGISTER}/`, 308),
    'with a secret that is not unescaped': withSecret(['client_secret_basic'], undefined, (basic) => basic === SECRET),
    'with a secret for the body': withSecret(
      ['client_secret_post'],
      undefined,
      (_basic, form) => form.client_secret === SECRET,
    ),
    'that echoes a method it does not take': withSecret(
      ['client_secret_post'],
      'none',
      (_basic, form) => form.client_secret === SECRET,
    ),
    'that echoes a method it does not list': withSecret(
      ['client_secret_post'],
      'client_secret_basic',
      (_basic, form) => form.client_secret === SECRET,
    ),
  },
  tokens: {
    'with status 201': rewriting(TOKEN, (body) => Response.json(body, { status: 201 })),
    'as plain text': rewriting(TOKEN, (body) => new Response(JSON.stringify(body))),
    'as a form': rewriting(TOKEN, (body) => new Response(String(new URLSearchParams(body)))),
    'of type bearer': tokens({ token_type: 'bearer' }),
    'of type user': tokens({ token_type: 'user' }),
    'without a type': tokens({ token_type: undefined }),
    'with a lifetime as text': tokens({ expires_in: '3600' }),
    'with a lifetime of 0': tokens({ expires_in: 0 }),
    'with a null lifetime': tokens({ expires_in: null }),
    'with scopes between commas': tokens({ scope: 'read,write' }),
    'with an empty scope': tokens({ scope: '' }),
    'with an ID token that is none': tokens({ id_token: 'x' }),
    'with an empty error': tokens({ error: '' }),
    'with an empty refresh token': tokens({ refresh_token: '' }),
    'with a space after the token': rewriting(TOKEN, (body) => ({ ...body, access_token: `${body.access_token} ` })),
  },
  refresh: {
    'that refuses a scope': guarding(
      TOKEN,
      (_request, form) => form.refresh_token && form.scope && answering(400, { error: 'invalid_request' })(),
    ),
    'that needs a scope': guarding(
      TOKEN,
      (_request, form) => form.refresh_token && !form.scope && answering(400, { error: 'invalid_request' })(),
    ),
    'that calls a dead token bad': deadTokenAnswer(400, { error: 'bad_refresh_token' }),
    'that calls a dead token bad, with status 200': deadTokenAnswer(200, { error: 'bad_refresh_token' }),
    'that wants interaction': deadTokenAnswer(400, { error: 'interaction_required' }),
    'that blames the client': deadTokenAnswer(401, { error: 'invalid_client' }),
    'that gives no code': deadTokenAnswer(400, { message: 'No.' }),
    'that gives an object as its code': deadTokenAnswer(400, { error: { code: 190 } }),
    'that gives a page': deadTokenAnswer(403, '<h1>Forbidden</h1>'),
    'that gives a bare 401': deadTokenAnswer(401),
    'that gives a bare 404': deadTokenAnswer(404),
    'that gives nothing, with status 200': deadTokenAnswer(200, {}),
    'that gives invalid_grant with status 500': deadTokenAnswer(500, { error: 'invalid_grant' }),
  },
  'token endpoint': {
    'behind a 307': moving(TOKEN, `${TOKEN}/`, 307),
  },
}
