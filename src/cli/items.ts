// Tools, prompts and templates in one shape: something with a name and fields to fill in.
import {
  type CompletionRef,
  completedArguments,
  type Prompt,
  type Resource,
  type ResourceTemplate,
  type Tool,
  type ToolRef,
} from '../index.ts'
import { ErrorCode, quote } from '../protocol/errors.ts'
import { type Field, fieldsOf } from '../schema/fields.ts'
import type { JsonSchema } from '../schema/json-schema.ts'
import { type Part, partsOf } from '../uri-template/syntax.ts'
import { type Given, typedValue } from './arguments.ts'
import type { CommandContext, Options } from './command.ts'
import { Exit, Failure, noSuch, usage } from './failure.ts'
import { isInteractive } from './terminal/status.ts'

export interface Item {
  /** A name, a URI or a template. */
  key: string
  /** A resource's or a template's name. */
  alias?: string
  description?: string
  fields: Field[]
  /** Gives the fields their types. */
  schema: JsonSchema
  /** Present where the server can be asked to complete the fields. */
  ref?: CompletionRef | ToolRef
  /** For a tool: the only fields that are worth asking about. */
  completed?: string[]
}

/** A kind that the server does not offer has an empty list. */
async function offered<T>(capability: unknown, list: () => Promise<T[]>): Promise<T[]> {
  if (!capability) return []
  return list().catch((error) => {
    if (error.code === ErrorCode.MethodNotFound) return []
    throw error
  })
}

export function listTools({ client, signal }: CommandContext): Promise<Tool[]> {
  return offered(client.capabilities.tools, async () => (await client.listTools({ signal })).tools)
}

export function listPrompts({ client, signal }: CommandContext): Promise<Prompt[]> {
  return offered(client.capabilities.prompts, async () => (await client.listPrompts({ signal })).prompts)
}

export function listResources({ client, signal }: CommandContext): Promise<Resource[]> {
  return offered(client.capabilities.resources, async () => (await client.listResources({ signal })).resources)
}

export function listTemplates({ client, signal }: CommandContext): Promise<ResourceTemplate[]> {
  return offered(
    client.capabilities.resources,
    async () => (await client.listResourceTemplates({ signal })).resourceTemplates,
  )
}

export function toolItem(tool: Tool): Item {
  const { name, title, description, inputSchema = {} } = tool
  return {
    key: name,
    description: description ?? title,
    // Of thousands of tools, a call needs the fields of one.
    get fields() {
      return fieldsOf(inputSchema)
    },
    schema: inputSchema,
    ref: { type: 'ref/tool', name },
    completed: completedArguments(tool),
  }
}

export function promptItem({ name, title, description, arguments: declared }: Prompt): Item {
  const fields = (declared ?? []).map((field) => ({ ...field, required: field.required === true }))
  return { key: name, description: description ?? title, fields, schema: TEXTS, ref: { type: 'ref/prompt', name } }
}

/** With no types given, every value stays text. */
const TEXTS = { properties: {} }

export function resourceItem({ uri, name, description }: Resource): Item {
  return { key: uri, alias: name, description: description ?? name, fields: [], schema: TEXTS }
}

export function templateItem({ uriTemplate: uri, name, description }: ResourceTemplate): Item {
  const variables = partsIn(uri).flatMap((part) =>
    typeof part === 'string' ? [] : part.variables.map((variable) => ({ ...variable, required: !part.operator.first })),
  )
  const properties = Object.fromEntries(
    variables.map(({ name, explode }) => [name, { type: explode ? ['string', 'array'] : 'string' }]),
  )
  const fields = [...new Map(variables.map(({ name, required }) => [name, { name, required }])).values()]
  const schema = { properties }
  return { key: uri, alias: name, description: description ?? name, fields, schema, ref: { type: 'ref/resource', uri } }
}

/** One malformed template must not keep the server's other items from use. */
function partsIn(template: string): Part[] {
  try {
    return partsOf(template)
  } catch {
    return []
  }
}

/** The item of that name. With no name, the person picks one. */
export async function choose(
  kind: string,
  items: Item[],
  name: string | undefined,
  { signal }: CommandContext,
): Promise<Item> {
  const keys = items.map(({ key }) => key)
  if (keys.length === 0 && name === undefined) throw new Failure(Exit.notFound, `The server has no ${kind}.`)
  const key = name ?? (await (await import('./terminal/form.ts')).pick(`Which ${kind}?`, keys, signal))
  const item = items.find((item) => item.key === key) ?? items.find(({ alias }) => alias === key)
  if (item) return item
  throw new Failure(Exit.notFound, noSuch('The server', kind, key, keys))
}

/** Outside a terminal there is nobody to pick from a list. */
export function requireName(kind: string, name: string | undefined): void {
  if (name === undefined && !isInteractive) throw usage(`Name the ${kind}. "pipit list" shows what the server has.`)
}

/** A mistyped name is refused, since many servers would drop it in silence. */
export function valuesFor(item: Item, { values, texts }: Given): Map<string, unknown> {
  const { key, fields, schema } = item
  const names = fields.map(({ name }) => name)
  const isOpen = schema.additionalProperties || schema.patternProperties || (!schema.properties && names.length === 0)
  const all = new Map(values)
  for (const [name, given] of texts) {
    if (!isOpen && !names.includes(name)) throw usage(noSuch(quote(key), 'argument', name, names))
    all.set(name, typedValue(given, name, schema))
  }
  return all
}

/** The item's arguments: those given, and in a terminal those that the person adds. */
export async function fill(
  item: Item,
  given: Given,
  { ask }: Pick<Options, 'ask'>,
  context: CommandContext,
): Promise<Record<string, unknown>> {
  const values = valuesFor(item, given)
  const missing = item.fields.filter(({ name, required }) => !values.has(name) && (required || (ask && isInteractive)))
  if (missing.length > 0) {
    if (!isInteractive) throw usage(`${quote(item.key)} needs ${missing.map(({ name }) => `${name}=…`).join(' ')}`)
    await (await import('./terminal/form.ts')).askFields(missing, values, item, context)
  }
  return Object.fromEntries(values)
}
