// Whole HTTP requests, damaged, through a real socket to a server with authorization and the console.
import { once } from 'node:events'
import { connect } from 'node:net'
import fc from 'fast-check'
import { Registry } from 'pipit-mcp'
import { basic, bearer } from 'pipit-mcp/auth'
import { expect, test } from 'vitest'
import { initializeRequest, served } from '../support/raw-http.ts'
import { editText, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

const BODY = JSON.stringify(initializeRequest('2025-11-25'))
const TOKEN = 'authorization: Bearer good'

const HEADS = [
  ['POST /mcp', TOKEN, 'content-type: application/json', 'origin: http://a.example'],
  ['POST /mcp?mcpSessionId=1', `authorization: Basic ${btoa('ada:good')}`, 'content-type: application/json'],
  ['GET /mcp?key=1', TOKEN, 'accept: text/event-stream'],
  ['DELETE /mcp', TOKEN, `mcp-session-id: ${'0'.repeat(36)}`],
  ['OPTIONS /mcp', 'origin: http://a.example', 'access-control-request-headers: mcp-name'],
  ['GET /.well-known/oauth-protected-resource/mcp'],
  ['GET /console'],
].map(([line, ...headers]) => [`${line} HTTP/1.1`, 'host: localhost', ...headers].join('\r\n'))

const PIECES = [
  '/',
  '//',
  '\\',
  '..',
  '%',
  '%00',
  '?',
  '#',
  '*',
  ':',
  '@',
  '[',
  '"',
  '=',
  ' ',
  '\t',
  '\xff',
  '\x7f',
  'http://',
]

test('a damaged request line or header never makes the server fail', async () => {
  const masked = []
  const verify = (...credentials) => (credentials.includes('good') ? { subject: 'ada', scopes: [] } : undefined)
  const auth = [{ ...bearer({ verify }), authorizationServers: ['https://issuer.example'] }, basic({ verify })]
  const registry = new Registry('fuzzed', '1', { onError: (error) => masked.push(error) })
  const { url } = await served(registry, { auth, console: true, allowedHosts: ['*'], allowedOrigins: ['*'] })

  const property = fc.asyncProperty(fc.constantFrom(...HEADS), textEdits(PIECES), async (head, edits) => {
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    socket.write(`${editText(head, edits)}\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`, 'latin1')
    const [response] = await once(socket, 'data')
    socket.resetAndDestroy()
    expect(String(response)).toMatch(/^HTTP\/1\.1 [234]/)
    expect(masked.splice(0)).toEqual([])
  })
  await fc.assert(property, runs(1500))
})
