// The same worker in tmcp, with its three Redis managers set up as their README shows.

import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod'
import {
  RedisInfoSessionManager,
  RedisStreamSessionManager,
  RedisSubscriptionManager,
} from '@tmcp/session-manager-redis'
import { HttpTransport } from '@tmcp/transport-http'
import { McpServer } from 'tmcp'
import { CONFIG_URI, contents, INFO, SMALL_TEXT, text } from '../servers/catalog.js'
import { listenFetch } from '../servers/listen.js'
import { sum } from '../servers/schemas.js'
import { add, tally } from './tally.js'

export function http() {
  const capabilities = { tools: {}, resources: { subscribe: true } }
  const server = new McpServer(INFO, { adapter: new ZodJsonSchemaAdapter(), capabilities })
  server.tool({ name: 'add', schema: sum }, (input) => text(add(input)))
  server.tool({ name: 'tally' }, () => text(tally()))
  server.tool({ name: 'touch' }, () => {
    server.changed('resource', CONFIG_URI)
    return text('Touched')
  })
  server.resource({ name: 'config', uri: CONFIG_URI }, (uri) => contents(uri, SMALL_TEXT))

  const url = process.env.TARGET
  const transport = new HttpTransport(server, {
    path: '/mcp',
    sessionManager: { streams: new RedisStreamSessionManager(url), info: new RedisInfoSessionManager(url) },
    subscriptionManager: new RedisSubscriptionManager(url),
  })
  return listenFetch((request) => transport.respond(request))
}
