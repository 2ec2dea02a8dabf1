// Real clients sign in through Chromium, with oidc-provider as the provider.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import {
  Client as OfficialClient,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client'
import { Client } from 'pipit-mcp'
import { oauth } from 'pipit-mcp/auth'
import { login, oidc } from 'pipit-mcp/login'
import { nodeHandler, serve } from 'pipit-mcp/node'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { textOf } from '../auth/fake-network.ts'
import { officialProvider } from '../auth/official-provider.ts'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { startProvider } from './real-provider.ts'
import { BACK, notes, SECRET } from './site.ts'

const COMMAND = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))

afterEach(() => vi.useRealTimers())

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    close: () => void server.close().closeAllConnections(),
  }
}

const SERVERS = {
  serve: (registry, auth) => serve(registry, { port: 0, auth }),
  nodeHandler: (registry, auth) => listen(nodeHandler(registry, { auth })),
}

async function start(through = 'serve') {
  const provider = await startProvider()
  onTestFinished(provider.close)
  const auth = login({
    provider: oidc(provider.options),
    secret: SECRET,
    scopesSupported: ['read'],
    accessTokenMs: 60_000,
    allow: ({ email }) => (email === 'ada@example.com' ? { scopes: ['read', 'write'] } : undefined),
  })
  const server = await SERVERS[through](notes(auth), auth)
  onTestFinished(() => server.close())
  provider.register(new URL(server.url).origin)
  return { url: String(server.url), auth, provider }
}

/** Moves the server's clock past the life of an access token. */
const expireTokens = () => vi.setSystemTime(Date.now() + 61_000)

const LIFE = ['authorization_code', 'refresh_token', 'authorization_code']

describeInBrowser('a login', (visit) => {
  async function consent(url) {
    const page = await visit(String(url), { javaScriptEnabled: false })
    await page.getByRole('button', { name: 'Allow' }).click()
    await page.getByRole('button', { name: 'Sign in as Ada' }).click()
    await page.waitForURL(/[?&]code=pipit/)
    return page.url()
  }

  test.each(Object.keys(SERVERS))(
    'lets our client sign in, refresh, step up and be revoked, through %s',
    async (through) => {
      const { url, auth, provider } = await start(through)
      const visits = []
      const client = new Client(url, { auth: oauth({ openBrowser: (page) => visits[visits.push(consent(page)) - 1] }) })
      onTestFinished(() => client.close())
      expect(JSON.parse(await textOf(client.callTool('whoami')))).toMatchObject({ subject: 'ada', scopes: ['read'] })
      expireTokens()
      const headers = { authorization: `Bearer ${await textOf(client.callTool('token'))}` }
      expect((await fetch(`${provider.options.issuer}/me`, { headers })).status).toBe(200)
      expect(await textOf(client.callTool('write'))).toBe('written')
      expect(await auth.revoke('ada')).toBe(2)
      await client.callTool('whoami')
      expect(provider.grants).toEqual([...LIFE, 'authorization_code'])
      await Promise.all(visits)
    },
  )

  test('lets the official client sign in, refresh and be revoked', async () => {
    const { url, auth, provider } = await start()
    const landing = await listen((_request, response) => response.end())
    onTestFinished(landing.close)
    const authProvider = officialProvider(landing.url, consent)
    async function call() {
      const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider })
      const client = new OfficialClient({ name: 'official', version: '1' })
      try {
        await client.connect(transport)
        return JSON.parse(await textOf(client.callTool({ name: 'whoami' }))).subject
      } catch (error) {
        if (!(error instanceof UnauthorizedError)) throw error
        await transport.finishAuth(new URL(await authProvider.callback).searchParams)
        return await call()
      } finally {
        await client.close()
      }
    }
    for (const before of [() => {}, expireTokens, () => auth.revoke('ada')]) {
      await before()
      expect(await call()).toBe('ada')
    }
    expect(provider.grants).toEqual(LIFE)
  })

  test('lets the command sign in, refresh and be revoked', async () => {
    const { url, auth, provider } = await start()
    const folder = mkdtempSync(join(tmpdir(), 'pipit-login-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    for (const before of [() => {}, expireTokens, () => auth.revoke('ada')]) {
      await before()
      const env = { ...process.env, BROWSER: 'true', XDG_STATE_HOME: folder }
      const command = spawn(process.execPath, [COMMAND, 'call', url, 'whoami'], { env })
      onTestFinished(() => void command.kill())
      const output = text(command.stdout)
      for await (const line of createInterface(command.stderr)) if (line.startsWith('http://')) await consent(line)
      expect(await output).toContain('ada@example.com')
    }
    expect(provider.grants).toEqual(LIFE)
  }, 60_000)

  test.each(['light', 'dark'])('has pages that fit a phone and are accessible, in the %s', async (colorScheme) => {
    const { origin } = new URL((await start()).url)
    const body = JSON.stringify({ client_name: 'W'.repeat(200), redirect_uris: [BACK] })
    const { client_id } = await (await fetch(`${origin}/oauth/register`, { method: 'POST', body })).json()
    const query = new URLSearchParams({
      client_id,
      response_type: 'code',
      code_challenge: 'c'.repeat(43),
      code_challenge_method: 'S256',
    })
    for (const more of [`&scope=read+${'x'.repeat(100)}`, `&redirect_uri=${BACK}${'y'.repeat(100)}`]) {
      const page = await visit(`${origin}/oauth/authorize?${query}${more}`, {
        colorScheme,
        viewport: { width: 320, height: 640 },
      })
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320)
      expect(await accessibilityFaults(page)).toEqual([])
    }
  })
})
