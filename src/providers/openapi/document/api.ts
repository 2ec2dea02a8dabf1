// Finds a document's operations, and reads each by itself, so that a broken one costs no other.
import type { Loaded } from './load.ts'
import { essenceOf, formatOf, isJsonType } from './media-types.ts'
import type { Body, Endpoint, Location, Operation, Parameter } from './operation.ts'
import type { References } from './references.ts'
import { type Data, isObject, listOf, objectOf, textOf } from './values.ts'
import { upgraded } from './version-2.ts'

/** An operation that has been found, and not yet read. */
export interface Found extends Endpoint {
  readonly operationId: string | undefined
  /** Throws if the operation is broken. */
  read(): Operation
}

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace'])
const DELIMITED = ['spaceDelimited', 'pipeDelimited', 'tabDelimited']
/** The styles that each location has. The first is its default. */
const STYLES: Record<Location, string[]> = {
  path: ['simple', 'label', 'matrix', ...DELIMITED],
  query: ['form', 'deepObject', ...DELIMITED],
  header: ['simple', ...DELIMITED],
  cookie: ['form'],
}

/** The body that a model writes most easily, and that loses least, comes first. */
const PREFERRED_BODIES = [
  /^application\/json$/,
  /merge-patch\+json$/,
  /^[^*]*[/+]json$/,
  /json$/,
  /^multipart\/form-data$/,
  /urlencoded$/,
  /^text\/plain$/,
  /^[^*]*$/,
  /(?:)/,
]

export const PATH_VARIABLE = /\{([^{}]+)\}/g

/** Every operation, in the document's order. `leaveOut` is told of each path that cannot be read. */
export function operationsOf(
  loaded: Loaded,
  references: References,
  leaveOut: (place: string, cause: unknown) => void,
): Found[] {
  const paths = Object.entries(objectOf(loaded.document.paths)).filter(([path]) => !path.startsWith('x-'))
  return paths.flatMap(([path, given]) => {
    try {
      const item = references.resolve(given ?? {}, 'The path item')
      const methods = Object.keys(item).filter((key) => METHODS.has(key.toLowerCase()))
      return methods.map((key): Found => {
        const endpoint = { method: key.toUpperCase(), path }
        const read = (): Operation =>
          readOperation(endpoint, references.resolve(item[key], 'The operation'), item, loaded, references)
        return { ...endpoint, operationId: textOf(objectOf(item[key]).operationId), read }
      })
    } catch (cause) {
      leaveOut(path, cause)
      return []
    }
  })
}

function readOperation(endpoint: Endpoint, given: Data, item: Data, loaded: Loaded, references: References): Operation {
  if (endpoint.method === 'TRACE') throw new Error('TRACE would show the credentials to the caller.')
  const { document, url } = loaded
  const declared = declaredParameters([item.parameters, given.parameters], references)
  const operation = document.openapi ? given : upgraded(given, declared, document, url)
  const parameters = document.openapi ? declared : (operation.parameters as Data[])
  const security = operation.security ?? document.security
  const { path, method } = endpoint
  return {
    path,
    method,
    summary: textOf(operation.summary ?? item.summary),
    description: textOf(operation.description ?? item.description),
    isDeprecated: operation.deprecated === true,
    parameters: matchedToPath(parameters.map(readParameter), path),
    body: readBody(operation.requestBody, method, references),
    accept: acceptOf(operation.produces ?? document.produces ?? answerTypes(operation.responses, references)),
    servers: [operation, item, document].map(({ servers }) => listOf(servers)).find(({ length }) => length > 0) ?? [],
    security: Array.isArray(security) ? security.map((schemes) => Object.keys(objectOf(schemes))) : undefined,
  }
}

/** An operation's own parameter replaces that of its path with the same name and location. */
function declaredParameters(lists: unknown[], references: References): Data[] {
  const byPlace = new Map<string, Data>()
  for (const list of lists) {
    if (!Array.isArray(list ?? [])) throw new Error('Its "parameters" is not a list.')
    for (const [index, given] of listOf(list).entries()) {
      const parameter = references.resolve(given, `parameters[${index}]`)
      const { name, in: location } = parameter
      if (typeof location !== 'string' || (location !== 'body' && !textOf(name))) {
        throw new Error(`parameters[${index}] needs a "name" and an "in".`)
      }
      byPlace.set(`${location} ${location === 'header' ? String(name).toLowerCase() : name}`, parameter)
    }
  }
  return [...byPlace.values()]
}

function readParameter(given: Data): Parameter {
  const [name, location] = [given.name as string, String(given.in).trim().toLowerCase() as Location]
  if (!Object.hasOwn(STYLES, location)) {
    throw new Error(`The parameter "${name}" is in "${location}". It can be in ${Object.keys(STYLES).join(', ')}.`)
  }
  const style = STYLES[location].find((known) => known === given.style) ?? (STYLES[location][0] as string)
  const [mediaType, media] = isObject(given.content) ? (Object.entries(given.content)[0] ?? []) : []
  return {
    name,
    in: location,
    required: location === 'path' || given.required === true,
    description: textOf(given.description),
    schema: given.schema ?? objectOf(media).schema,
    style,
    explode: typeof given.explode === 'boolean' ? given.explode : style === 'form',
    allowReserved: location === 'query' && given.allowReserved === true,
    isJson: mediaType !== undefined && isJsonType(mediaType),
  }
}

/** Documents forget to declare a path's variable, and declare some that the path lacks. */
function matchedToPath(parameters: Parameter[], path: string): Parameter[] {
  const variables = new Set(Array.from(path.matchAll(PATH_VARIABLE), ([, name]) => name as string))
  const inPath = [...variables].map(
    (name) =>
      parameters.find((one) => one.in === 'path' && one.name === name) ??
      readParameter({ name, in: 'path', schema: { type: 'string' } }),
  )
  return [...inPath, ...parameters.filter((parameter) => parameter.in !== 'path')]
}

function readBody(given: unknown, method: string, references: References): Body | undefined {
  if (given === undefined || given === null) return undefined
  const { content, required, description } = references.resolve(given, 'Its "requestBody"')
  if (method === 'GET' || method === 'HEAD') {
    if (required === true) throw new Error(`It requires a body, which a ${method} request cannot have.`)
    return undefined
  }
  const rank = (type: string): number => PREFERRED_BODIES.findIndex((pattern) => pattern.test(essenceOf(type)))
  const [chosen] = Object.entries(objectOf(content)).sort(([one], [other]) => rank(one) - rank(other))
  if (!chosen) return undefined
  const { schema, encoding } = objectOf(chosen[1])
  const mediaType = chosen[0].includes('*') ? concreteType(chosen[0], schema, references) : chosen[0]
  return {
    format: formatOf(mediaType),
    mediaType,
    required: required === true,
    description: textOf(description),
    schema,
    encoding: objectOf(encoding),
  }
}

/** A request cannot have a range of types, such as the one for "anything" that Kubernetes declares for its JSON. */
function concreteType(range: string, schema: unknown, references: References): string {
  if (range.startsWith('text/')) return 'text/plain'
  const { type, format } = isObject(schema) ? references.resolve(schema, 'The schema') : { type: 'file', format: '' }
  const isBytes = type === 'file' || format === 'binary' || !/^(\*|application)\//.test(range)
  return isBytes && !isJsonType(range) ? 'application/octet-stream' : 'application/json'
}

function answerTypes(responses: unknown, references: References): string[] {
  const successes = Object.keys(objectOf(responses)).filter((status) => status.startsWith('2'))
  return successes.flatMap((status) => {
    try {
      return Object.keys(objectOf(references.resolve((responses as Data)[status], status).content))
    } catch {
      // An answer is passed on whatever the document says of it, so a fault here breaks nothing.
      return []
    }
  })
}

function acceptOf(mediaTypes: unknown): string {
  if (listOf(mediaTypes).includes('application/json')) return 'application/json'
  const types = listOf(mediaTypes).filter(
    (type) => typeof type === 'string' && /^[\w*]+\/[ -~]+$/.test(type),
  ) as string[]
  return types.find(isJsonType) ?? ([...new Set(types)].join(', ') || '*/*')
}
