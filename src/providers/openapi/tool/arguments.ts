// Lays an operation's parameters and its body's fields out as the flat arguments of a tool.
import type { JsonSchema } from '../../../index.ts'
import type { Body, Operation } from '../document/operation.ts'
import { listOf, memberOf, objectOf } from '../document/values.ts'
import type { BodyField, BodyLayout, Layout } from '../request/layout.ts'
import { fieldsOf, fileSchema, isFile } from './body-fields.ts'
import { argumentName } from './names.ts'
import { treeOf } from './schema-tree.ts'
import type { Schemas } from './schemas.ts'

export interface Arguments {
  readonly layout: Layout
  readonly input: JsonSchema
  /** The name that the document has for each argument. */
  readonly declaredNames: ReadonlyMap<string, string>
}

/** Tells whether the author supplies a parameter or a form's field, which is then no argument. */
export type IsSupplied = (location: string, name: string) => boolean

export function argumentsOf(operation: Operation, schemas: Schemas, isSupplied: IsSupplied): Arguments {
  const input = new Input()
  const parameters = operation.parameters
    .filter((parameter) => !isSupplied(parameter.in, parameter.name))
    .map(({ schema, description, required, name, in: location, style, explode, allowReserved, isJson }) => {
      const listed = described(schemas.convert(schema, false), description)
      const argument = input.add(name, location, listed, required)
      return { argument, name, in: location, style, explode, allowReserved, isJson }
    })
  const body = operation.body && addBody(operation.body, input, schemas, isSupplied)
  return { layout: { parameters, body }, declaredNames: input.declaredNames, input: treeOf(input.schema(), schemas) }
}

/** Gathers the arguments of one tool. */
class Input {
  readonly declaredNames = new Map<string, string>()
  readonly #taken = new Set<string>()
  readonly #fields: [string, JsonSchema][] = []
  readonly #required: string[] = []
  #others: JsonSchema | boolean = false

  /** Gives the name that the argument has got. */
  add(declared: string, location: string, schema: JsonSchema, isRequired: boolean): string {
    const name = argumentName(declared, location, this.#taken)
    this.declaredNames.set(name, declared)
    this.#fields.push([name, name.endsWith(declared) ? schema : { title: declared, ...schema }])
    if (isRequired) this.#required.push(name)
    return name
  }

  allowOthers(schema: JsonSchema | true): void {
    this.#others = schema
  }

  /** An unknown argument is refused, because a misspelt filter that was dropped would give a wrong answer. */
  schema(): JsonSchema {
    return {
      type: 'object',
      properties: Object.fromEntries(this.#fields),
      required: this.#required.length > 0 ? this.#required : undefined,
      additionalProperties: this.#others,
    }
  }
}

function described(schema: JsonSchema, description: string | undefined): JsonSchema {
  return description === undefined || description === schema.description ? schema : { ...schema, description }
}

function addBody(given: Body, input: Input, schemas: Schemas, isSupplied: IsSupplied): BodyLayout {
  const { schema: declaredSchema, description, ...body } = given
  const { format, mediaType, required: isRequired } = body
  const whole = (schema: JsonSchema): BodyLayout => ({
    body,
    argument: input.add('body', 'request', schema, isRequired),
  })
  if (format === 'binary') return whole(fileSchema(description))
  if (format === 'text') return whole({ type: 'string', description: `${description ?? 'The body'} (${mediaType})` })

  const schema = schemas.convert(declaredSchema, mediaType.includes('merge-patch'))
  const found = fieldsOf(schema)
  const isFreeForm = found?.fields.size === 0 && schema.additionalProperties !== false
  if (!found || isFreeForm) return whole(described(schema, description))

  for (const name of found.required) if (!found.fields.has(name)) found.fields.set(name, {})
  const fields: BodyField[] = []
  const supplied: string[] = []
  for (const [name, declared] of found.fields) {
    if (isSupplied('body', name)) {
      supplied.push(name)
      continue
    }
    const asFile = format === 'multipart' ? fileField(declared, memberOf(body.encoding, name)) : undefined
    const required = found.required.has(name)
    const argument = input.add(name, 'body', asFile ?? declared, required && isRequired)
    fields.push({ name, argument, required, isFile: asFile !== undefined })
  }
  if (found.others) input.allowOthers(found.others)
  return { body, fields, supplied, takesOthers: found.others !== undefined }
}

/** The argument for a field that holds a file or a list of files, or `undefined` for any other field. */
function fileField(schema: JsonSchema, encoding: unknown): JsonSchema | undefined {
  const branches = [schema, ...(listOf(schema.anyOf) as JsonSchema[])]
  // Version 3.1 describes bytes by giving no type, and their media type in the encoding.
  const isUntyped = !(schema.type ?? schema.properties ?? schema.anyOf) && objectOf(encoding).contentType !== undefined
  if (isUntyped || branches.some(isFile)) return fileSchema(schema.description)
  const isList = branches.some(({ items }) => isFile(objectOf(items)))
  return isList ? { type: 'array', description: schema.description, items: fileSchema(undefined) } : undefined
}
