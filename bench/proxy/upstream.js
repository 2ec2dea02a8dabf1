// The server behind every contender: `node upstream.js stdio|http`.
import { Registry } from '../../dist/index.js'
import { serve, serveStdio } from '../../dist/node.js'
import { sum } from '../servers/schemas.js'

const registry = new Registry('adder', '1.0')
for (let n = 0; n < 20; n++) registry.tool(n === 0 ? 'add' : `add${n}`, { input: sum }, ({ a, b }) => a + b)

if (process.argv[2] === 'stdio') serveStdio(registry)
else console.log((await serve(registry, { port: 0 })).url)
