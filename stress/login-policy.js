// The login of the server under stress. Its provider is a stand-in for GitHub within the process.
import { anonymous } from 'pipit-mcp/auth'
import { github, login } from 'pipit-mcp/login'

/** A code or a token is a person's number and a serial. As at GitHub, a refresh token works once. */
function standIn() {
  const serials = new Map()
  return async (url, { body, headers }) => {
    if (url.includes('/emails')) return Response.json([])
    if (url.endsWith('/user')) return Response.json({ id: Number.parseInt(headers.authorization.slice(7), 10) })
    const form = new URLSearchParams(body)
    const [person, serial] = (form.get('code') ?? form.get('refresh_token')).split('-').map(Number)
    if (serial !== (serials.get(person) ?? 0)) return Response.json({ error: 'bad_refresh_token' })
    serials.set(person, serial + 1)
    const token = `${person}-${serial + 1}`
    return Response.json({ access_token: token, refresh_token: token, expires_in: 28_800 })
  }
}

export function loginPolicy() {
  const provider = github({ clientId: 'id', clientSecret: 'secret', url: 'https://github.example', fetch: standIn() })
  return [login({ provider, secret: crypto.randomUUID(), allow: () => true }), anonymous()]
}
