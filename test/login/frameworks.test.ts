import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Client } from 'pipit-mcp'
import { oauth } from 'pipit-mcp/auth'
import { github, login } from 'pipit-mcp/login'
import { nodeHandler } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { textOf } from '../auth/fake-network.ts'
import { APP, startGithub } from './mock-providers.ts'
import { BACK, notes, SECRET } from './site.ts'
import { userAgent } from './user-agent.ts'

test('two logins work side by side in a framework that parses bodies, as Express does', async () => {
  const provider = github({ ...APP, url: (await startGithub()).url })
  const [crm, wiki] = ['/crm', '/wiki'].map((basePath) => {
    const auth = login({ provider, secret: SECRET, allow: () => true, basePath })
    return nodeHandler(notes(auth), { auth, path: `${basePath}/mcp` })
  })
  const server = createServer(async (request, response) => {
    const body = await text(request)
    const isJson = /json/.test(request.headers['content-type'])
    request.body = isJson ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body))
    crm(request, response, () => wiki(request, response, () => response.writeHead(404).end()))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())

  const auth = oauth({ redirectUri: BACK, authorize: userAgent(fetch).signIn })
  for (const path of ['/crm/mcp', '/wiki/mcp']) {
    const url = `http://127.0.0.1:${server.address().port}${path}`
    const client = new Client(url, { auth })
    expect(JSON.parse(await textOf(client.callTool('whoami'))).claims.aud).toBe(url)
    await client.close()
  }
})
