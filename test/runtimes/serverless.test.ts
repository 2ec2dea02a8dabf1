import { Client, Registry } from 'pipit-mcp'
import { nodeHandler } from 'pipit-mcp/node'
import serverless from 'serverless-http'
import { expect, test } from 'vitest'

/** Gives each request to a function as API Gateway would, and turns its answer into a response. */
function throughGateway(lambda) {
  return async (url, { method, headers, body }) => {
    const { host, pathname } = new URL(url)
    const answer = await lambda(
      {
        version: '2.0',
        rawPath: pathname,
        rawQueryString: '',
        headers: { ...Object.fromEntries(new Headers(headers)), host },
        requestContext: { http: { method, sourceIp: '203.0.113.7' } },
        body,
      },
      {},
    )
    return new Response(answer.body || null, { status: answer.statusCode, headers: answer.headers })
  }
}

test.each(['2026-07-28', '2025-11-25'])('nodeHandler serves %s under serverless-http', async (protocolVersion) => {
  const registry = new Registry('lambda', '1', { notifications: false })
    .tool('large', {}, () => 'é'.repeat(200_000))
    .tool('slow', {}, async (_, ex) => {
      await ex.progress(1)
      await new Promise((resolve) => setTimeout(resolve, 5))
      return ex.rateKey
    })
  const publicUrl = 'https://api.example/mcp'
  const fetch = throughGateway(serverless(nodeHandler(registry, { publicUrl })))
  await using client = new Client(publicUrl, { fetch, protocolVersion })

  const progress = []
  const slow = await client.callTool('slow', {}, { onProgress: (report) => progress.push(report.progress) })
  expect([slow.content[0].text, progress]).toEqual(['203.0.113.7', [1]])
  expect((await client.callTool('large')).content[0].text).toBe('é'.repeat(200_000))
})
