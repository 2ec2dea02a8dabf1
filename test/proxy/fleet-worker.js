// One worker of a gateway whose upstream is a legacy program.
import { fileURLToPath } from 'node:url'
import { serve } from 'pipit-mcp/node'
import { gateway } from 'pipit-mcp/proxy'
import { openRedis } from 'pipit-mcp/redis'

const { STATE, PREFIX, PORT } = process.env
const { hub, sessionStore } = await openRedis(STATE, { prefix: PREFIX })
const args = [fileURLToPath(new URL('desk-stdio.js', import.meta.url)), '2025-11-25']
const registry = await gateway({ mcpServers: { d: { command: process.execPath, args } } }, { hub, sessionStore })
console.log((await serve(registry, { port: Number(PORT) })).url)
