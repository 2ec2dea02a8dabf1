import { inspect } from 'node:util'
import { base64url, exportJWK, generateKeyPair, jwtVerify, SignJWT, UnsecuredJWT } from 'jose'
import { jwt } from 'pipit-mcp/auth'
import { afterEach, expect, test, vi } from 'vitest'
import { guarded } from './guarded.ts'

const issuer = 'https://as.example/tenant'
const audience = 'https://h.example/mcp'
const now = () => Math.floor(Date.now() / 1000)
const claims = (changes = {}) => ({
  iss: issuer,
  aud: audience,
  sub: 'ada',
  exp: now() + 3600,
  scope: 'read',
  ...changes,
})
const later = (ms) => vi.setSystemTime(Date.now() + ms)
const asRequest = (authorization) => ({ header: () => authorization })

async function newKey(kid) {
  const { privateKey, publicKey } = await generateKeyPair('ES256')
  const sign = async (changes, header) =>
    `Bearer ${await new SignJWT(claims(changes)).setProtectedHeader({ alg: 'ES256', kid, ...header }).sign(privateKey)}`
  return { jwk: { ...(await exportJWK(publicKey)), kid }, sign }
}
const [first, second] = await Promise.all([newKey('first'), newKey('second')])

function setUp() {
  const remote = { keys: [first.jwk], path: '/keys', keyFetches: 0, outage: undefined }
  async function fetch(url) {
    if (remote.outage) return remote.outage()
    if (url === `${issuer}/.well-known/openid-configuration`)
      return Response.json({ issuer, jwks_uri: issuer + remote.path })
    if (url !== issuer + remote.path) return new Response(null, { status: 404 })
    remote.keyFetches++
    return Response.json({ keys: remote.keys })
  }
  const policy = jwt({ issuer, audience, fetch })
  return { remote, policy, ...guarded(policy) }
}

afterEach(() => vi.useRealTimers())

test('a good token gives its subject, scopes, expiry and claims', async () => {
  const { call } = setUp()
  const exp = now() + 60
  const { principal } = await call(await first.sign({ exp, org: 'acme', aud: ['other', audience], nbf: now() + 5 }))
  expect(principal).toMatchObject({
    subject: 'ada',
    issuer,
    scopes: ['read'],
    expiresAt: exp * 1000,
    claims: { org: 'acme' },
  })
  for (const scp of ['a b', ['a', 'b']]) {
    expect((await call(await first.sign({ scope: undefined, scp }))).principal.scopes).toEqual(['a', 'b'])
  }
})

const withPayload = (token, payload) => token.replace(/\..*\./, `.${base64url.encode(JSON.stringify(payload))}.`)
const publicKeyAsSecret = new TextEncoder().encode(JSON.stringify(first.jwk))

test.each([
  ['expired', () => first.sign({ exp: now() - 1 })],
  ['without expiry', () => first.sign({ exp: undefined })],
  ['not valid yet', () => first.sign({ nbf: now() + 600 })],
  ['for another audience', () => first.sign({ aud: `${audience}2` })],
  ['without audience', () => first.sign({ aud: undefined })],
  ['from another issuer', () => first.sign({ iss: `${issuer}/` })],
  ['without subject', () => first.sign({ sub: undefined })],
  ['bound to a key', () => first.sign({ cnf: { jkt: 'x' } })],
  ['signed with another key', () => second.sign({}, { kid: 'first' })],
  ['signed with an unknown key', () => second.sign()],
  ['unsigned', () => `Bearer ${new UnsecuredJWT(claims()).encode()}`],
  [
    'signed with the public key',
    async () =>
      `Bearer ${await new SignJWT(claims()).setProtectedHeader({ alg: 'HS256', kid: 'first' }).sign(publicKeyAsSecret)}`,
  ],
  ['cut short', async () => (await first.sign()).slice(0, -9)],
  ['with a broken header', async () => (await first.sign()).replace(' ey', ' !!')],
  ['with a broken signature', async () => `${await first.sign()}!*`],
  ['malformed', () => 'Bearer a.b.c'],
  ['no JWT', () => 'Bearer opaque'],
])('a token that is %s gets 401', async (_name, make) => {
  const { call, errors } = setUp()
  const { status, challenge } = await call(await make())
  expect([status, errors]).toEqual([401, []])
  expect(challenge).toContain('error="invalid_token"')
})

test('a repeated token is admitted without waiting, until the instant that it expires', async () => {
  const { policy, call } = setUp()
  const exp = now() + 10
  const token = await first.sign({ exp })
  await call(token)
  vi.setSystemTime(exp * 1000 - 1)
  expect(policy.authenticate(asRequest(token)).subject).toBe('ada')
  later(1)
  expect((await call(token)).status).toBe(401)
})

test("a remembered token's signature does not vouch for other claims", async () => {
  const { call } = setUp()
  const token = await first.sign()
  await call(token)
  expect((await call(withPayload(token, claims({ sub: 'root' })))).status).toBe(401)
})

test('a handler cannot change the principal for later requests', async () => {
  const principal = await setUp().policy.authenticate(asRequest(await first.sign({ roles: [] })))
  expect(() => principal.scopes.push('admin')).toThrow(TypeError)
  expect(() => principal.claims.roles.push('admin')).toThrow(TypeError)
})

test('only so many tokens are remembered', async () => {
  const { policy } = setUp()
  let request
  for (let jti = 10; jti < 50; jti++) {
    request = asRequest(await first.sign({ jti: `${jti}`.repeat(100_000) }))
    await policy.authenticate(request)
  }
  await expect(policy.authenticate(request)).resolves.toMatchObject({ subject: 'ada' })
})

test('a token whose signature is remembered still expires, and still stops with its key', async () => {
  const { call, remote } = setUp()
  const [brief, lasting] = [await first.sign({ exp: now() + 100 }), await first.sign()]
  const statuses = async () => [(await call(brief)).status, (await call(lasting)).status]
  expect(await statuses()).toEqual([200, 200])
  remote.keys = [second.jwk]
  later(101_000)
  expect(await statuses()).toEqual([401, 200])
  later(600_000)
  expect(await statuses()).toEqual([401, 401])
})

test.each(['RS256', 'RS512', 'PS256', 'ES384', 'EdDSA'])('%s tokens are judged as jose judges them', async (alg) => {
  const [own, other] = [await generateKeyPair(alg), await generateKeyPair(alg)]
  const policy = jwt({ issuer, audience, keys: { keys: [await exportJWK(own.publicKey)] } })
  const sign = (changes, header = {}, { privateKey } = own) =>
    new SignJWT(claims(changes)).setProtectedHeader({ alg, ...header }).sign(privateKey, { crit: { odd: true } })
  const good = await sign()
  const tokens = [
    good,
    await sign({}, {}, other),
    await sign({}, { crit: ['odd'], odd: 1 }),
    await sign({ nbf: now() + 100 }),
    await sign({ nbf: 'soon' }),
    await sign({ iat: null }),
    withPayload(good, claims({ sub: 'root' })),
    ...['', 'AAAA', '*', `${good.split('.')[2]}.`].map((signature) => good.replace(/[^.]*$/, signature)),
  ]
  for (const token of tokens) {
    const isGood = await jwtVerify(token, own.publicKey).then(Boolean, () => false)
    expect([isGood, (await policy.authenticate(asRequest(`Bearer ${token}`))) !== 'invalid']).toEqual([
      token === good,
      isGood,
    ])
  }
})

test('a new key works at once, and a withdrawn one stops', async () => {
  const { call, remote } = setUp()
  const old = await first.sign()
  await call(old)
  remote.keys = [second.jwk]
  expect((await call(await second.sign())).status).toBe(200)
  later(60_000)
  expect((await call(old)).status).toBe(401)
})

test('made-up key ids do not each cause a fetch', async () => {
  const { call, remote } = setUp()
  await call(await first.sign())
  const tokens = await Promise.all(Array.from({ length: 100 }, (_, index) => second.sign({}, { kid: `k${index}` })))
  expect(new Set(await Promise.all(tokens.map(async (token) => (await call(token)).status)))).toEqual(new Set([401]))
  expect(remote.keyFetches).toBeLessThan(5)
})

test('keys that have moved are found again', async () => {
  const { call, remote } = setUp()
  await call(await first.sign())
  remote.path = '/moved'
  later(11 * 60_000)
  await call(await first.sign())
  expect((await call(await first.sign())).status).toBe(200)
})

test("a token that names an encryption algorithm is the caller's fault", async () => {
  const jwk = await exportJWK((await generateKeyPair('RS256')).publicKey)
  const { call, errors } = guarded(jwt({ issuer, audience, keys: { keys: [jwk] } }))
  const token = (await first.sign()).replace(/ [^.]+/, ` ${base64url.encode('{"alg":"RSA-OAEP"}')}`)
  expect([(await call(token)).status, errors]).toEqual([401, []])
})

test('a token without a key id is tried against each key', async () => {
  const { call } = guarded(jwt({ issuer, audience, keys: { keys: [first.jwk, second.jwk] } }))
  expect((await call(await second.sign({}, { kid: undefined }))).status).toBe(200)
  expect((await call(await (await newKey()).sign())).status).toBe(401)
})

test.each([
  ['refuses connections', () => Promise.reject(new TypeError('fetch failed'))],
  ['answers 500', () => new Response(null, { status: 500 })],
  ['answers nonsense', () => new Response('<html>')],
])('an issuer that %s means 503, until it is back', async (_name, outage) => {
  const { call, remote, errors } = setUp()
  const token = await first.sign()
  for (const _stage of ['discovery', 'reloading the keys']) {
    remote.outage = outage
    expect(await call(token)).toMatchObject({ status: 503, challenge: null })
    expect((await call(await first.sign({ iss: 'https://other.example' }))).status).toBe(401)
    remote.outage = undefined
    expect((await call(token)).status).toBe(200)
    later(11 * 60_000)
  }
  expect(errors[0].error.message).toContain(`The keys of ${issuer} could not be loaded`)
  expect(inspect(errors, { depth: 9 })).not.toContain(token.slice(-20))
})

test.each([
  [{ issuer }, 'audience'],
  [{ issuer, audience: [] }, 'audience'],
  [{ issuer, audience: '' }, 'audience'],
  [{ audience }, 'issuer'],
  [{ issuer: 'http://as.example', audience }, 'https:'],
  [{ issuer, audience, jwksUri: 'http://as.example/keys' }, 'https:'],
])('the options %j are refused at once', (options, advice) => {
  expect(() => jwt(options)).toThrow(advice)
})
