// Checks a conversation against a revision's official JSON Schema, tightened so that a field which the revision does
// not define is an error too.
import Ajv from 'ajv'
import Ajv2020 from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { readSharedData } from './shared-data.ts'

const RESULTS = {
  initialize: 'InitializeResult',
  'server/discover': 'DiscoverResult',
  'tools/list': 'ListToolsResult',
  'tools/call': 'CallToolResult',
  'prompts/list': 'ListPromptsResult',
  'prompts/get': 'GetPromptResult',
  'resources/list': 'ListResourcesResult',
  'resources/templates/list': 'ListResourceTemplatesResult',
  'resources/read': 'ReadResourceResult',
  'completion/complete': 'CompleteResult',
  'subscriptions/listen': 'SubscriptionsListenResult',
  'elicitation/create': 'ElicitResult',
  'sampling/createMessage': 'CreateMessageResult',
  'roots/list': 'ListRootsResult',
}

/** These hold the author's own JSON Schema, or keys of anybody's choosing. */
const OPEN = /^(inputSchema|outputSchema|_meta|.*MetaObject)$/

function close(node, name = '') {
  if (typeof node !== 'object' || node === null || OPEN.test(name)) return
  if (node.type === 'object' && Object.keys(node.properties ?? {}).length > 0 && !node.additionalProperties) {
    node.additionalProperties = false
    // The older schemas declare the JSON-RPC envelope and a request's _meta apart from each method.
    if (node.properties.method) node.properties = { jsonrpc: {}, id: {}, ...node.properties }
    if (name === 'params') node.properties._meta ??= {}
  }
  for (const [key, child] of Object.entries(node)) if (key !== 'allOf') close(child, key)
}

const validators = new Map()

function validatorOf(revision) {
  if (!validators.has(revision)) {
    const schema = readSharedData(`schema/${revision}.json`)
    const root = schema.$defs ? '$defs' : 'definitions'
    close(schema[root])
    const ajv = addFormats(new (schema.$defs ? Ajv2020 : Ajv)({ strict: false })).addSchema(schema, 'mcp')
    validators.set(revision, (definition, value) => {
      const validate = ajv.getSchema(`mcp#/${root}/${definition}`)
      if (!validate) return `${revision} has no ${definition}: ${JSON.stringify(value)}`
      if (validate(value)) return undefined
      return `${definition}: ${JSON.stringify(value).slice(0, 600)}\n${JSON.stringify(validate.errors.slice(0, 4))}`
    })
  }
  return validators.get(revision)
}

/** What is wrong with the messages that a client's `onTraffic` saw, in either direction. */
export function wireProblems(revision, traffic) {
  const check = validatorOf(revision)
  const methods = new Map()
  return traffic
    .flatMap(({ direction, message }) => {
      const sender = direction === 'sent' ? 'Client' : 'Server'
      const envelope = check('JSONRPCMessage', message)
      if (message.method) {
        methods.set(`${sender} ${message.id}`, message.method)
        return [envelope, check(sender + ('id' in message ? 'Request' : 'Notification'), message)]
      }
      if (message.error) return envelope
      const method = methods.get(`${sender === 'Client' ? 'Server' : 'Client'} ${message.id}`)
      const isQuestion = message.result.resultType === 'input_required'
      return [envelope, check(isQuestion ? 'InputRequiredResult' : (RESULTS[method] ?? 'EmptyResult'), message.result)]
    })
    .filter(Boolean)
}
