// deno run --allow-net=127.0.0.1 --allow-env=PORT --unstable-no-legacy-abort deno.js
import { fetchHandler } from 'pipit-mcp'
import { kitchen } from './kitchen.js'

const mcp = fetchHandler(kitchen(), { path: '/mcp' })

Deno.serve(
  {
    hostname: '127.0.0.1',
    port: Number(Deno.env.get('PORT') ?? 3000),
    onListen: ({ port }) => console.log(`http://127.0.0.1:${port}/mcp`),
  },
  (request, { remoteAddr }) => mcp(request, { remoteAddress: remoteAddr.hostname }),
)
