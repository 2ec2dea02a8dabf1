import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { build } from 'esbuild'
import { oauth } from 'pipit-mcp/auth'
import { expect, onTestFinished, test, vi } from 'vitest'
import { failureOf, fakeNetwork, ISSUER, textOf } from './fake-network.ts'

async function occupy(port) {
  const server = createServer().listen(port, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  return server.address().port
}

test('the listener ignores what lacks the state, and closes after the answer', async () => {
  const net = fakeNetwork()
  const statuses = []
  async function openBrowser(page) {
    const answer = net.approve(page)
    for (const url of [new URL('/favicon.ico', answer), answer.replace('state=', 'error=access_denied&state=x')]) {
      statuses.push((await fetch(url)).status)
    }
    await fetch(answer)
  }
  expect(await textOf(net.client(oauth({ openBrowser })).callTool('read'))).toBe('read')
  expect(statuses).toEqual([404, 404])
  const { hostname, port } = new URL(net.signIns[0].redirect_uri)
  expect([hostname, await occupy(Number(port))]).toEqual(['127.0.0.1', Number(port)])
  expect(JSON.parse(net.sentTo(`${ISSUER}/register`)[0].body).application_type).toBe('native')
})

test.each([
  [false, 1],
  [true, 2],
])('a later sign-in, with the earlier port taken: %s, makes for %i registrations', async (taken, registrations) => {
  const net = fakeNetwork()
  const client = net.client(oauth({ openBrowser: (page) => fetch(net.approve(page)) }))
  await client.callTool('read')
  if (taken) await occupy(Number(new URL(net.signIns[0].redirect_uri).port))
  await client.callTool('write')
  expect(net.sentTo(`${ISSUER}/register`)).toHaveLength(registrations)
})

test('a fixed port that is taken is named', async () => {
  const redirectUri = `http://localhost:${await occupy(0)}/back`
  const error = await failureOf(fakeNetwork().client(oauth({ redirectUri })).callTool('read'))
  expect(error.message).toContain(`Cannot listen at ${redirectUri}`)
})

test("the system's browser gets the URL as one argument, whatever is in it", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-browser-'))
  const [program, seen] = [join(folder, 'my browser'), join(folder, 'seen')]
  writeFileSync(program, `#!/bin/sh\nprintf %s "$1" > "${seen}.part" && mv "${seen}.part" "${seen}"\n`, { mode: 0o700 })
  vi.stubEnv('BROWSER', program)
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => {
    vi.unstubAllEnvs()
    printed.mockRestore()
    rmSync(folder, { recursive: true })
  })
  const net = fakeNetwork()
  net.issuer.authorization_endpoint = `${ISSUER}/$(true);'a'`
  const call = net.client(oauth()).callTool('read')
  await vi.waitUntil(() => existsSync(seen), { timeout: 10_000 })
  const page = readFileSync(seen, 'utf8')
  expect(page.split('?')[0]).toBe(net.issuer.authorization_endpoint)
  expect(printed.mock.calls[0][0]).toContain(page)
  await fetch(net.approve(new URL(page)))
  expect(await textOf(call)).toBe('read')
})

test('pipit-mcp/auth bundles for a runtime without node: modules', async () => {
  const options = { bundle: true, write: false, platform: 'browser', format: 'esm' }
  const { warnings, outputFiles } = await build({ ...options, entryPoints: ['src/auth/index.ts'] })
  expect(warnings).toEqual([])
  expect(outputFiles[0].text).not.toMatch(/from "node:|\bBuffer\./)
})
