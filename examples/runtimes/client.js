// The client on Node, Bun or Deno. Its one argument is the server's URL.
import { Client } from 'pipit-mcp'

const client = new Client(process.argv[2], { onAsk: () => ({ action: 'accept' }) })
const { content } = await client.callTool('order', { dish: 'soup' })
console.log(content[0].text)
await client.close()
