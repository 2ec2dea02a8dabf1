import { defineTool, type Exchange, type Item, type Source, type ToolAnnotations } from '../../../index.ts'
import type { Operation } from '../document/operation.ts'
import { type Data, memberOf } from '../document/values.ts'
import { DEFAULT_TIMEOUT_MS, type OpenApiOptions } from '../options.ts'
import type { Arguments } from './arguments.ts'

const READS: ToolAnnotations = { readOnlyHint: true }
const REPLACES: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, idempotentHint: true }
const HINTS: Record<string, ToolAnnotations> = {
  GET: READS,
  HEAD: READS,
  OPTIONS: READS,
  PUT: REPLACES,
  DELETE: REPLACES,
  PATCH: { readOnlyHint: false, destructiveHint: true },
  // A POST may do anything, so it keeps the protocol's default, which is destructive.
  POST: { readOnlyHint: false },
}

export function toolFor(
  name: string,
  operation: Operation,
  args: Arguments,
  options: OpenApiOptions,
  call: (args: Data, ex: Exchange) => Promise<unknown>,
): Item<'tool'> {
  const tool = defineTool(
    name,
    {
      description: descriptionOf(operation, args),
      input: args.input,
      annotations: HINTS[operation.method],
      complete: options.complete && sourcesFor(args, options.complete),
      timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    },
    call,
  )
  return withDeclaredNames(tool, args.declaredNames)
}

function descriptionOf({ summary, description, isDeprecated, method, path }: Operation, args: Arguments): string {
  const { body } = args.layout
  const texts = summary && description?.startsWith(summary) ? [description] : [summary, description]
  const text = texts.filter(Boolean).join('\n\n') || `${method} ${path}`
  const together = body && 'fields' in body && !body.body.required ? body.fields.filter(({ required }) => required) : []
  const note = `\n\nThe body is optional, but one that is sent needs: ${together.map((one) => one.argument).join(', ')}.`
  return `${isDeprecated ? 'Deprecated. ' : ''}${text}${together.length > 0 ? note : ''}`
}

function sourcesFor({ declaredNames }: Arguments, complete: object): Record<string, Source> {
  const sources = [...declaredNames].map(([name, declared]) => [
    name,
    memberOf(complete, name) ?? memberOf(complete, declared),
  ])
  return Object.fromEntries(sources.filter(([, source]) => source))
}

/** Descriptions speak of `page[size]` where the argument is `page_size`, so a caller may use either name. */
function withDeclaredNames(tool: Item<'tool'>, declaredNames: ReadonlyMap<string, string>): Item<'tool'> {
  const renamed = [...declaredNames].filter(([, declared]) => !declaredNames.has(declared))
  if (renamed.length === 0) return tool
  const names = new Map(renamed.toReversed().map(([name, declared]) => [declared, name]))
  const rename = (args: Data): Data =>
    Object.fromEntries(Object.entries(args).map(([given, value]) => [names.get(given) ?? given, value]))
  return { ...tool, run: (args, ex) => tool.run(rename(args), ex) }
}
