import { Registry } from 'pipit-mcp'
import { jwt } from 'pipit-mcp/auth'
import { login, oidc } from 'pipit-mcp/login'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startIssuer } from '../auth/oidc-issuer.ts'
import { startProvider } from '../login/real-provider.ts'
import { SECRET } from '../login/site.ts'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { freePort } from '../support/databases.ts'
import { call, press, result, soon, state, switchRevision, textIn, traffic } from './page.ts'
import { served } from './registries.ts'

// The issuer warns, each time that it starts, that it keeps its state in memory.
vi.spyOn(console, 'warn').mockImplementation(() => {})

const describeCaller = (_, { principal }) => `${principal.subject}: ${principal.scopes.join(' ')}`
const notes = () =>
  new Registry('notes', '1')
    .tool('read', { scopes: ['read'] }, describeCaller)
    .tool('write', { scopes: ['write'] }, describeCaller)

describeInBrowser('the console signs in by OAuth', (visit) => {
  /** Presses Sign in, and then the named buttons in the tab that opens. */
  async function signIn(page, ...buttons: string[]) {
    const [tab] = await Promise.all([page.context().waitForEvent('page'), press(page, 'Sign in')])
    for (const name of buttons) await press(tab, name)
  }

  test.each(['2026-07-28', '2025-11-25'])(
    'with login() on %s, where it is refused, renewed and revoked',
    async (revision) => {
      const provider = await startProvider()
      onTestFinished(provider.close)
      onTestFinished(() => void vi.useRealTimers())
      const settings = { secret: SECRET, scopesSupported: ['read'], accessTokenMs: 60_000 }
      const auth = login({ ...settings, provider: oidc(provider.options), allow: () => ({ scopes: ['read'] }) })
      const { url, consoleUrl } = await served(notes(), { auth })
      provider.register(new URL(url).origin)
      const page = await visit(consoleUrl)
      const grants: string[] = []
      page.on('request', (request) =>
        grants.push(...new URLSearchParams(request.postData() ?? '').getAll('grant_type')),
      )

      await signIn(page, 'Deny')
      await textIn(page.getByRole('alert')).toContain('access_denied')
      await signIn(page, 'Allow', 'Sign in as Ada')
      await textIn(state(page)).toBe('Connected')
      await switchRevision(page, revision)
      vi.setSystemTime(Date.now() + 61_000)
      await call(page, 'read')
      await textIn(result(page)).toContain('ada: read')
      expect(grants).toEqual(['authorization_code', 'refresh_token'])
      expect(await traffic(page).filter({ hasText: 'HTTP POST' }).count()).toBe(0)

      await auth.revoke('ada')
      vi.setSystemTime(Date.now() + 61_000)
      await press(page, 'Call tool')
      await textIn(state(page)).toBe('Refused')
      await textIn(page.getByRole('main')).toContain('This server needs you to sign in')
      expect(await page.getByRole('button', { name: 'Sign out' }).count()).toBe(0)
    },
  )

  test('at an issuer on another origin, again for a further scope, and then out', async () => {
    const port = await freePort()
    const origin = `http://127.0.0.1:${port}`
    const client = { client_id: 'console', token_endpoint_auth_method: 'none', redirect_uris: [`${origin}/console`] }
    const issuer = await startIssuer({ clients: [{ ...client, grant_types: ['authorization_code', 'refresh_token'] }] })
    onTestFinished(issuer.close)
    const auth = jwt({ issuer: issuer.url, audience: `${origin}/mcp`, scopesSupported: ['read'] })
    const server = await served(notes(), { port, auth, console: { issuer: issuer.url, clientId: 'console' } })
    const page = await visit(server.consoleUrl)
    await textIn(page.getByRole('main')).toContain('This server needs you to sign in')

    await press(page, 'Sign in')
    await call(page, 'read')
    await textIn(result(page)).toContain('ada: read')
    await soon(() => page.context().pages().length).toBe(1)

    await call(page, 'write')
    await textIn(page.getByRole('dialog')).toContain('needs more permission')
    expect(await accessibilityFaults(page)).toEqual([])
    await page.keyboard.press('Escape')
    await textIn(result(page)).toContain('You cancelled the sign-in.')
    await press(page, 'Call tool')
    await press(page, 'Open the sign-in page')
    await textIn(result(page)).toContain('ada: read write')
    expect(await page.evaluate('localStorage.length + sessionStorage.length')).toBe(0)

    await press(page, 'Sign out')
    await textIn(state(page)).toBe('Refused')
    expect(await result(page).count()).toBe(0)
  })
})
