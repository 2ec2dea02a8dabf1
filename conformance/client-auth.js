// The client of the suite's auth/* scenarios.
import { Client } from 'pipit-mcp'
import { clientCredentials, enterpriseManaged, OAuthError, oauth, workloadIdentity } from 'pipit-mcp/auth'

/** In these the server misbehaves, and the client has to stop with this code. */
const REFUSALS = {
  'auth/resource-mismatch': 'bad_metadata',
  'auth/metadata-issuer-mismatch': 'issuer_mismatch',
  'auth/iss-supported-missing': 'issuer_mismatch',
  'auth/iss-wrong-issuer': 'issuer_mismatch',
  'auth/iss-unexpected': 'issuer_mismatch',
  'auth/iss-normalized': 'issuer_mismatch',
}

function grantOf(scenario, context) {
  if (scenario.startsWith('auth/client-credentials')) return clientCredentials()
  if (context.valid_jwt) return workloadIdentity(context.valid_jwt)
  if (!context.idp_issuer) return undefined
  return enterpriseManaged({
    issuer: context.idp_issuer,
    clientId: context.idp_client_id,
    idToken: context.idp_id_token,
  })
}

/** Whoever has registered a client knows where. The suite gives credentials without saying, so its server is asked. */
async function issuerOf(url) {
  const { origin, pathname } = new URL(url)
  const metadata = await (await fetch(`${origin}/.well-known/oauth-protected-resource${pathname}`)).json()
  return metadata.authorization_servers[0]
}

export default async function run(scenario, url, { protocolVersion, context = {} }) {
  const grant = grantOf(scenario, context)
  const auth = oauth({
    issuer: context.client_secret || grant ? await issuerOf(url) : undefined,
    clientId: context.client_id,
    clientSecret: context.client_secret,
    privateKey: context.private_key_pem && { pem: context.private_key_pem, algorithm: context.signing_algorithm },
    clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
    grant,
    dpop: scenario.startsWith('auth/dpop'),
    // The mock approves at once, and redirects to the client's loopback listener.
    openBrowser: (page) => fetch(page),
  })
  const client = new Client(url, { protocolVersion, auth })
  try {
    await client.initialize()
    await client.listTools()
    await client.callTool('test-tool', {})
  } catch (error) {
    const refused = error instanceof OAuthError && error.code === REFUSALS[scenario]
    // That server never finds the scopes enough.
    const gaveUp = scenario === 'auth/scope-retry-limit' && error.status === 403
    if (!refused && !gaveUp) throw error
  } finally {
    await client.close()
  }
}
