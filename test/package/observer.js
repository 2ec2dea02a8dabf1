// Preloaded beside the walk-through, which prints nothing. It reports what that program's client gets, and what the
// official clients get from the same server.
import { subscribe } from 'node:diagnostics_channel'
import * as v2 from '@modelcontextprotocol/client'
import { Client as V1Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { Client } from 'pipit-mcp'

const { complete, callTool, close } = Client.prototype
const asked = []
const seen = { completions: [], official: {} }

let url
subscribe('http.server.request.start', ({ socket }) => {
  url = new URL(`http://127.0.0.1:${socket.localPort}/mcp`)
})

Object.assign(Client.prototype, {
  async complete(ref, argument) {
    const result = await complete.call(this, ref, argument)
    asked.push({ ref, argument })
    seen.completions.push(result.completion.values)
    return result
  },

  async callTool(...args) {
    const result = await callTool.apply(this, args)
    seen.sum = result.content[0].text
    return result
  },

  async close() {
    seen.revision = this.revision
    const info = { name: 'official', version: '1' }
    for (const [name, client, transport] of [
      ['2.x', new v2.Client(info, { versionNegotiation: { mode: 'auto' } }), new v2.StreamableHTTPClientTransport(url)],
      ['1.x', new V1Client(info), new StreamableHTTPClientTransport(url)],
      ['1.x over HTTP+SSE', new V1Client(info), new SSEClientTransport(url)],
    ]) {
      await client.connect(transport)
      seen.official[name] = await Promise.all(
        asked.map(async (params) => (await client.complete(params)).completion.values),
      )
      await client.close()
    }
    console.log(JSON.stringify(seen))
    return close.call(this)
  },
})
