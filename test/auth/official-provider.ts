/** What the official client needs to sign in, kept in memory. `visit` takes the user through a sign-in page. */
export function officialProvider(redirectUrl, visit) {
  const saved = {}
  const provider = {
    redirectUrl,
    clientMetadata: {
      client_name: 'Official',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
    },
    /** The URL that the user last came back to. */
    callback: undefined,
    state: () => crypto.randomUUID(),
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void Object.assign(saved, { client }),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => void Object.assign(saved, { tokens }),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => void Object.assign(saved, { verifier }),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(saved, { discovery }),
    invalidateCredentials: (kind) => void delete saved[kind],
    redirectToAuthorization: (page) => void Object.assign(provider, { callback: visit(page) }),
  }
  return provider
}
