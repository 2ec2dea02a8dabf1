import { fetchHandler, Registry } from 'pipit-mcp'

/** A modern request, as it goes over HTTP. */
export function modernRequest(url, method, params = {}, headers = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
  }
  const name = params.name ?? params.uri
  return new Request(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }),
  })
}

/** A server behind `auth`, and a call that tells who it took the caller for. */
export function guarded(auth, options = {}) {
  const errors = []
  const whoami = (_input, ex) => JSON.stringify(ex.principal ?? null)
  const registry = new Registry('guarded', '1', { onError: (error, { id }) => errors.push({ error, id }) })
    .tool('whoami', {}, whoami)
    .tool('write', { scopes: ['read', 'write'] }, whoami)
  const handle = fetchHandler(registry, { auth, ...options })

  async function call(authorization, { tool = 'whoami', path = '/mcp', headers = {} } = {}) {
    const sent = { ...headers, ...(authorization && { authorization }) }
    const response = await handle(modernRequest(`http://localhost:8080${path}`, 'tools/call', { name: tool }, sent))
    const text = await response.text()
    const principal = response.ok ? JSON.parse(JSON.parse(text).result.content[0].text) : undefined
    return {
      status: response.status,
      headers: response.headers,
      challenge: response.headers.get('www-authenticate'),
      text,
      principal,
    }
  }
  return { call, handle, errors }
}
