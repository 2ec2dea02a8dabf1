import { createServer } from 'node:http'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { AUDIENCE, urlOf } from '../servers/listen.js'

/** A token issuer on loopback: its metadata, its key, and `tokens(count)`, which gives the tokens of so many users. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('RS256')
  const keys = [{ ...(await exportJWK(publicKey)), alg: 'RS256', kid: 'bench' }]
  const server = createServer((request, response) => {
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify(request.url === '/jwks' ? { keys } : { issuer, jwks_uri: `${issuer}/jwks` }))
  })
  const issuer = new URL(await urlOf(server.listen(0, '127.0.0.1').unref())).origin
  const sign = (user) =>
    new SignJWT({ iss: issuer, aud: AUDIENCE, sub: `user-${user}`, scope: 'read' })
      .setProtectedHeader({ alg: 'RS256', kid: 'bench' })
      .setExpirationTime('1h')
      .sign(privateKey)
  const signed = []
  function tokens(count) {
    while (signed.length < count) signed.push(sign(signed.length))
    return Promise.all(signed.slice(0, count))
  }
  return { issuer, tokens }
}
