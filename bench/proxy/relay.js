// The floor for HTTP to HTTP: it pipes bytes to the URL in its argument, and knows nothing of MCP.
import { Agent, createServer, request } from 'node:http'
import { urlOf } from '../servers/listen.js'

const { hostname, port } = new URL(process.argv[2])
const agent = new Agent({ keepAlive: true })

const server = createServer((incoming, outgoing) => {
  const { method, url: path, headers } = incoming
  const onward = request({ hostname, port, agent, method, path, headers }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))
  })
  incoming.pipe(onward.on('error', () => outgoing.destroy()))
})
console.log(await urlOf(server.listen(0, '127.0.0.1')))
