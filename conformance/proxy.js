// A proxy before the conformance server. Its arguments are that server's URL and the revision to speak to it.
import { serve } from 'pipit-mcp/node'
import { proxy } from 'pipit-mcp/proxy'

const [url, protocolVersion] = process.argv.slice(2)

console.log((await serve(proxy(url, { protocolVersion }), { port: 0 })).url)
