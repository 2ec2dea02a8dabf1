import { once } from 'node:events'
import { createServer } from 'node:http'
import { Registry } from 'pipit-mcp'
import { bearer, jwt } from 'pipit-mcp/auth'
import { nodeHandler } from 'pipit-mcp/node'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openBrowser, startIssuer } from '../auth/oidc-issuer.ts'
import { heard, here, launch, pipit, printed, useInstalled } from './command.ts'

useInstalled()
// The issuer warns that it keeps its state in memory.
vi.spyOn(console, 'warn').mockImplementation(() => {})

async function guardedBy(policyAt) {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  const registry = new Registry('guarded', '1').tool('whoami', {}, (_, ex) => ex.principal.subject)
  server.on('request', nodeHandler(registry, { path: '/mcp', auth: policyAt(url) }))
  return url
}

async function signIn(url, ...options) {
  const running = launch(here.pipit, ['call', url, 'whoami', ...options], { BROWSER: 'true' })
  await openBrowser((await heard(running, 'stderr', /(http\S+)\n/))[1])
  expect(await running.ended).toMatchObject({ code: 0, stdout: 'ada\n' })
}

test('--header carries a token, and a missing or wrong one exits 5', async () => {
  const url = await guardedBy(() =>
    bearer({ verify: (token) => (token === 'right' ? { subject: 'ada', scopes: [] } : undefined) }),
  )
  expect(await printed('call', url, 'whoami', '-H', 'Authorization: Bearer right')).toBe('ada\n')
  expect(await printed('call', url, 'whoami', '--header', 'authorization=Bearer right')).toBe('ada\n')
  expect(await pipit('list', url)).toMatchObject({ code: 5, stderr: expect.stringMatching(/^pipit: .*--header.*\n$/) })
  expect((await pipit('list', url, '-H', 'Authorization: Bearer wrong')).code).toBe(5)
})

test('a sign-in needs a person once, and lasts until logout', async () => {
  const issuer = await startIssuer()
  onTestFinished(() => issuer.close())
  const url = await guardedBy((audience) => jwt({ issuer: issuer.url, audience, scopesSupported: ['read'] }))
  expect(await pipit('list', url)).toMatchObject({ code: 5, stderr: expect.stringContaining('in a terminal') })

  await signIn(url)
  expect(await printed('call', url, 'whoami')).toBe('ada\n')
  await printed('logout', url)
  expect((await pipit('list', url)).code).toBe(5)
})

test('a sign-in with --client-id serves no other client, and logout needs only the URL as it was typed', async () => {
  const client = {
    client_id: 'mine',
    application_type: 'native',
    token_endpoint_auth_method: 'none',
    redirect_uris: ['http://127.0.0.1/callback'],
  }
  const issuer = await startIssuer({ clients: [client] })
  onTestFinished(() => issuer.close())
  const endpoint = await guardedBy((audience) => jwt({ issuer: issuer.url, audience, scopesSupported: ['read'] }))
  const url = new URL('/?team=a', endpoint).href

  await signIn(url, '--client-id', 'mine')
  expect(await printed('call', url, 'whoami', '--client-id', 'mine')).toBe('ada\n')
  expect(await printed('call', url, 'whoami')).toBe('ada\n')
  expect((await pipit('list', url, '--client-id', 'other')).code).toBe(5)
  await printed('logout', url)
  expect((await pipit('list', url, '--client-id', 'mine')).code).toBe(5)
})

test('serving a URL on stdio signs in with no terminal, and then relays', async () => {
  const issuer = await startIssuer()
  onTestFinished(() => issuer.close())
  const url = await guardedBy((audience) => jwt({ issuer: issuer.url, audience, scopesSupported: ['read'] }))
  const args = ['call', 'whoami', '--', here.pipit, 'serve', url, '--stdio']
  const running = launch(here.pipit, args, { BROWSER: 'true' })
  await openBrowser((await heard(running, 'stderr', /(http\S+)\n/))[1])
  expect(await running.ended).toMatchObject({ code: 0, stdout: 'ada\n' })
})
