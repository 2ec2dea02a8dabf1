// Makes the tools of a whole document, and checks the options' names against it.
import type { Exchange, Item } from '../../index.ts'
import { operationsOf } from './document/api.ts'
import type { Loaded } from './document/load.ts'
import type { Endpoint } from './document/operation.ts'
import { References } from './document/references.ts'
import { serverOf, variablesOf } from './document/servers.ts'
import type { Data } from './document/values.ts'
import { DEFAULT_MAX_BYTES, type OpenApiOptions } from './options.ts'
import { type BuildRequest, type Plan, requestBuilder } from './request/build.ts'
import { Credentials, type Slot } from './request/credentials.ts'
import { resultOf } from './request/result.ts'
import type { Sender } from './request/send.ts'
import { argumentsOf } from './tool/arguments.ts'
import { toolNames } from './tool/names.ts'
import { Schemas } from './tool/schemas.ts'
import { toolFor } from './tool/tool.ts'

/** What the calls of all of an API's operations share. */
interface Api {
  readonly credentials: Credentials
  readonly endpoints: readonly Endpoint[]
  readonly sender: Sender
  readonly maxBytes: number
}

/** A broken operation is left out, with a problem that names it. Throws if no operation is sound. */
export function toolsOf(
  loaded: Loaded,
  baseUrl: URL | undefined,
  sender: Sender,
  options: OpenApiOptions,
): { tools: Item[]; problems: Error[] } {
  const problems: Error[] = []
  const leaveOut = (place: string, cause: unknown): void => {
    problems.push(new Error(`openapi(): ${place} in ${loaded.label} is left out. ${(cause as Error).message}`))
  }
  const references = new References(loaded.document)
  const found = operationsOf(loaded, references, leaveOut)
  const names = toolNames(found)
  const credentials = new Credentials(loaded.document, references, options)
  const endpoints = found.map(({ method, path }) => ({ method, path }))
  const api = { credentials, endpoints, sender, maxBytes: options.maxBytes ?? DEFAULT_MAX_BYTES }
  const schemas = new Schemas(references)
  const known = { complete: new Set<string>(), credentials: new Set<string>(), serverVariables: new Set<string>() }

  const tools = found.flatMap(({ method, path, read }, index) => {
    try {
      const operation = read()
      const slots: Slot[] = []
      const args = argumentsOf(operation, schemas, (location, name) => {
        const isSupplied = credentials.owns(location, name)
        if (isSupplied) slots.push({ in: location, name })
        return isSupplied
      })
      for (const { name } of slots) known.credentials.add(name)
      for (const name of options.complete ? [...args.declaredNames].flat() : []) known.complete.add(name)
      for (const name of options.serverVariables ? variablesOf(operation) : []) known.serverVariables.add(name)

      const { accept, security } = operation
      const server = baseUrl ?? serverOf(operation, options, loaded.url)
      const plan = { method, path, accept, security, server, slots, layout: args.layout }
      return [toolFor(names[index] as string, operation, args, options, callerOf(plan, api))]
    } catch (cause) {
      leaveOut(`${method} ${path}`, cause)
      return []
    }
  })
  if (tools.length === 0 && problems[0]) throw new Error(`${problems[0].message} No operation is left.`)

  const schemes = credentials.schemeNames.join(', ') || 'it has none'
  requireKnown(
    'credentials',
    credentials.parameterNames,
    known.credentials,
    `parameter or security scheme (${schemes})`,
  )
  requireKnown('complete', Object.keys(options.complete ?? {}), known.complete, 'argument')
  requireKnown('serverVariables', Object.keys(options.serverVariables ?? {}), known.serverVariables, 'server variable')
  return { tools, problems }
}

function callerOf(plan: Plan, api: Api): (args: Data, ex: Exchange) => Promise<unknown> {
  let build: BuildRequest | undefined
  return async (args, ex) => {
    // Made at the first call, which most operations of a large API never get.
    build ??= requestBuilder(plan, api.credentials, api.endpoints)
    const request = await build(args, ex)
    return resultOf(await api.sender.send(request, ex.onAbort, api.maxBytes), request.secrets)
  }
}

function requireKnown(option: string, names: string[], known: Set<string>, what: string): void {
  const unknown = names.find((name) => !known.has(name))
  if (unknown !== undefined) throw new TypeError(`openapi(): ${option}.${unknown} names no ${what} of the document.`)
}
