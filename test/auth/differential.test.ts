// Wherever the official client signs in, refreshes and recovers from a dead refresh token, ours does.
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client'
import fc from 'fast-check'
import { beforeAll, expect, test, vi } from 'vitest'
import { BENDS } from './bent-issuer.ts'
import { fakeNetwork, ISSUER, MCP } from './fake-network.ts'
import { officialProvider } from './official-provider.ts'

beforeAll(() => {
  const warnings = vi.spyOn(console, 'warn').mockImplementation(() => {})
  return () => warnings.mockRestore()
})

function bentNetwork(chosen) {
  const net = fakeNetwork()
  // The official client insists on these.
  Object.assign(net.issuer, {
    response_types_supported: ['code'],
    jwks_uri: `${ISSUER}/keys`,
    subject_types_supported: ['public'],
    id_token_signing_alg_values_supported: ['RS256'],
  })
  net.routes[`${ISSUER}/register`] = async (request) =>
    Response.json({ ...(await request.json()), client_id: crypto.randomUUID() }, { status: 201 })
  for (const [part, bends] of Object.entries(BENDS)) bends[chosen[part]]?.(net)
  return net
}

function ours(net) {
  const client = net.client()
  return () => client.listTools()
}

function official(net) {
  const provider = officialProvider('https://app.example/back', net.approve)
  return async function list(signIns = 0) {
    const transport = new StreamableHTTPClientTransport(new URL(MCP), { authProvider: provider, fetch: net.fetch })
    const client = new Client({ name: 'official', version: '1' })
    try {
      await client.connect(transport)
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || signIns > 0) throw error
      await transport.finishAuth(new URL(await provider.callback).searchParams)
      await list(1)
    } finally {
      await client.close()
    }
  }
}

/** How many sign-ins it had taken after each stage that worked. */
async function stagesOf(connect, chosen) {
  const net = bentNetwork(chosen)
  const call = connect(net)
  const stages = []
  for (const lost of [[], [net.accessTokens], [net.accessTokens, net.refreshTokens]]) {
    for (const tokens of lost) tokens.clear()
    try {
      await call()
    } catch {
      break
    }
    stages.push(net.signIns.length)
  }
  return stages
}

test('both clients sign in, refresh and sign in again at an issuer that keeps the rules', async () => {
  expect([await stagesOf(ours, {}), await stagesOf(official, {})]).toEqual([
    [1, 1, 2],
    [1, 1, 2],
  ])
})

const singles = Object.entries(BENDS).flatMap(([part, bends]) => Object.keys(bends).map((name) => [part, name]))

test.each(singles)('ours gets through %s %s', async (part, name) => {
  const cannotRefresh = name === 'with an empty refresh token'
  expect(await stagesOf(ours, { [part]: name })).toEqual(cannotRefresh ? [1, 2, 3] : [1, 1, 2])
})

test('under any mix of bends, ours gets as far as the official client, with no more sign-ins', async () => {
  const parts = Object.entries(BENDS).map(([part, bends]) => [
    part,
    fc.option(fc.constantFrom(...Object.keys(bends)), { freq: 3 }),
  ])
  let finished = 0
  const compare = fc.asyncProperty(fc.record(Object.fromEntries(parts)), async (chosen) => {
    const [own, theirs] = [await stagesOf(ours, chosen), await stagesOf(official, chosen)]
    for (const [stage, signIns] of theirs.entries()) expect(own[stage]).toBeLessThanOrEqual(signIns)
    if (theirs.length === 3) finished++
  })
  await fc.assert(compare, { seed: 6749, numRuns: Number(process.env.PIPIT_RUNS ?? 80) })
  expect(finished).toBeGreaterThan(20)
})
