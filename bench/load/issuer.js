import { createServer } from 'node:http'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { AUDIENCE, urlOf } from '../servers/listen.js'

/** A token issuer on loopback: its metadata, its key, and one signed token. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('RS256')
  const keys = [{ ...(await exportJWK(publicKey)), alg: 'RS256', kid: 'bench' }]
  const server = createServer((request, response) => {
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify(request.url === '/jwks' ? { keys } : { issuer, jwks_uri: `${issuer}/jwks` }))
  })
  const issuer = new URL(await urlOf(server.listen(0, '127.0.0.1').unref())).origin
  const token = await new SignJWT({ iss: issuer, aud: AUDIENCE, sub: 'bench', scope: 'read' })
    .setProtectedHeader({ alg: 'RS256', kid: 'bench' })
    .setExpirationTime('1h')
    .sign(privateKey)
  return { issuer, token }
}
