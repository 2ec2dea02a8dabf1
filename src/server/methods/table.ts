import { NAME_PARAMS } from '../../protocol/mirrored-headers.ts'
import { initialize, ping, setLevel, subscribe, unsubscribe } from '../legacy/methods.ts'
import { listen } from '../notifications/listen.ts'
import { complete } from './completion.ts'
import { discover } from './discovery.ts'
import { listOf } from './lists.ts'
import type { Method } from './method.ts'
import { getPrompt } from './prompts.ts'
import { readResource } from './resources.ts'
import { callTool } from './tools.ts'

const table: Record<string, Method> = {
  'completion/complete': complete,
  'tools/call': callTool,
  'tools/list': listOf('tool', 'tools'),
  'prompts/get': getPrompt,
  'prompts/list': listOf('prompt', 'prompts'),
  'resources/read': readResource,
  'resources/list': listOf('resource', 'resources'),
  'resources/templates/list': listOf('template', 'resourceTemplates'),
  'server/discover': discover,
  'subscriptions/listen': listen,
  initialize,
  ping,
  'logging/setLevel': setLevel,
  'resources/subscribe': subscribe,
  'resources/unsubscribe': unsubscribe,
}

/** The protocol's own methods. */
export const METHODS: ReadonlyMap<string, Method> = new Map(
  Object.entries(table).map(([name, method]) => [name, { ...method, nameParam: NAME_PARAMS.get(name) }]),
)
