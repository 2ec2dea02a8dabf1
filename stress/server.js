// The process under stress. Its arguments are the transport and the registry's settings as JSON.
import { serve, serveStdio } from 'pipit-mcp/node'
import { openapi } from 'pipit-mcp/openapi'
import { loginPolicy } from './login-policy.js'
import { stressed } from './registry.js'
import { CAP_MIB } from './target.js'

const [transport, settings] = process.argv.slice(2)
const { trustProxy, hasLogin, api, ...others } = JSON.parse(settings)
const registry = stressed(others)
if (api) registry.mount(await openapi(api.document, api.options))

// V8's own cap leaves out buffers and sockets.
setInterval(() => {
  if (process.memoryUsage.rss() <= CAP_MIB.resident * 2 ** 20) return
  console.error(`The server grew past ${CAP_MIB.resident} MiB.`)
  process.exit(1)
}, 100).unref()

if (transport === 'stdio') serveStdio(registry)
else {
  console.log((await serve(registry, { port: 0, auth: hasLogin && loginPolicy(), trustProxy })).url)
  process.stdin.on('end', () => process.exit()).resume()
}
