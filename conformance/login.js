// A server with a login, for the suite's authorization scenarios, and a person who signs in to it.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Registry } from 'pipit-mcp'
import { github, login } from 'pipit-mcp/login'
import { serve } from 'pipit-mcp/node'

/** Stands in for GitHub, and signs everybody in at once. The scenarios are about the login, not its provider. */
function provider(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1')
  if (!pathname.endsWith('/authorize')) {
    return response.end(JSON.stringify(pathname.endsWith('/access_token') ? { access_token: 'token' } : { id: 1 }))
  }
  response
    .writeHead(302, { location: `${searchParams.get('redirect_uri')}?code=code&state=${searchParams.get('state')}` })
    .end()
}

/** Resolves to the suite's arguments for this server, and the function that stops it. */
export async function startLogin() {
  const upstream = createServer(provider).listen(0, '127.0.0.1')
  await once(upstream, 'listening')
  const auth = login({
    provider: github({ clientId: 'id', clientSecret: 'secret', url: `http://127.0.0.1:${upstream.address().port}` }),
    secret: crypto.randomUUID(),
    allow: () => true,
    clients: [{ clientId: 'suite', redirectUris: ['http://127.0.0.1/callback'] }],
  })
  const server = await serve(new Registry('login', '1.0'), { port: 0, auth })
  const url = new URL(server.url)
  return {
    target: ['--url', url.origin, '--resource', url.href, '--client-id', 'suite', '--port', String(await freePort())],
    close: () => Promise.all([server.close(), upstream.close().closeAllConnections()]),
  }
}

/** Does what a person does with the URL that the suite prints. */
export async function signIn(url) {
  const page = await fetch(url)
  const [, action, request] = /action="([^"]+)".*name="request" value="([^"]+)"/s.exec(await page.text())
  const headers = { cookie: page.headers.get('set-cookie').split(';')[0] }
  let response = await fetch(action, {
    method: 'POST',
    headers,
    body: new URLSearchParams({ request, decision: 'allow' }),
    redirect: 'manual',
  })
  while (response.headers.has('location'))
    response = await fetch(response.headers.get('location'), { headers, redirect: 'manual' })
}

/** The suite must be told its callback's port. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}
