// Writes a request's body from a call's arguments.
import { ToolError, writeJson } from '../../../index.ts'
import { essenceOf, isJsonType } from '../document/media-types.ts'
import type { Style } from '../document/operation.ts'
import { type Data, isObject, memberOf, objectOf, textOf } from '../document/values.ts'
import type { BodyEncoding, BodyLayout, FlatBody, Layout } from './layout.ts'
import { requireFlatSize } from './limits.ts'
import { multipart, type Part, readFileArgument } from './multipart.ts'
import { escaped, type Pair, queryOf, scalarText, styledPairs, verbatim } from './styles.ts'

export interface Content {
  readonly type: string
  readonly data: string | Uint8Array<ArrayBuffer>
}

/** `supplied` holds the fields that credentials fill. Gives `undefined` for an optional body that got no argument. */
export function contentOf(layout: Layout, args: Data, supplied: readonly Pair[]): Content | undefined {
  const { body: placed } = layout
  if (!placed) return undefined
  const value = 'argument' in placed ? memberOf(args, placed.argument) : gathered(placed, layout, args, supplied)
  if (value === undefined) return undefined

  const { format, mediaType: type } = placed.body
  if (format === 'json') return { type, data: writeJson(value) }
  if (format === 'binary') {
    const file = readFileArgument(value, 'body')
    return { type: (type === 'application/octet-stream' && file.type) || type, data: file.data }
  }
  if (format === 'text' || (format === 'form' && !isObject(value))) return { type, data: scalarText(value) }
  if (!isObject(value)) throw new TypeError(`The document gives a ${type} body a schema that is not an object.`)
  requireFlatSize('The body', value, (name, member) => styleOf(name, member, placed.body).isJson === true)
  const fields = Object.entries(value).filter(([, member]) => member !== null)
  if (format === 'multipart') {
    return multipart(
      essenceOf(type),
      fields.flatMap(([name, member]) => partsOf(name, member, placed)),
    )
  }
  const reserved = supplied.map(([name]) => name)
  const pairs = fields.flatMap(([name, member]) => {
    const written = styledPairs(name, member, styleOf(name, member, placed.body), escaped)
    refuseForeignNames(name, written, reserved)
    return written
  })
  return { type, data: queryOf(pairs) }
}

/** An exploded object brings names of its own, which must not stand in for something else in the request. */
export function refuseForeignNames(own: string, pairs: readonly Pair[], reserved: readonly string[]): void {
  for (const [name] of pairs) {
    if (name === own || !reserved.some((other) => other.toLowerCase() === name.toLowerCase())) continue
    throw new ToolError(`"${own}" cannot have the key "${name}", which means something else in this request.`)
  }
}

function gathered(placed: FlatBody, layout: Layout, args: Data, supplied: readonly Pair[]): Data | undefined {
  const given = placed.fields.filter(({ argument }) => memberOf(args, argument) !== undefined)
  const entries = given.map(({ name, argument }) => [name, args[argument]])
  if (placed.takesOthers) {
    const declared = [...placed.fields, ...layout.parameters].map(({ argument }) => argument)
    const taken = new Set([...declared, ...placed.supplied])
    for (const entry of Object.entries(args)) if (!taken.has(entry[0])) entries.push(entry)
  }
  if (entries.length + supplied.length === 0 && !placed.body.required) return undefined
  const missing = placed.fields.filter((field) => field.required && !given.includes(field))
  if (missing.length > 0) throw new ToolError(`The body also needs: ${missing.map((one) => one.argument).join(', ')}.`)
  return Object.fromEntries([...entries, ...supplied])
}

/** A field with no style is written by its content type, which for an object is JSON unless the document names another. */
function styleOf(name: string, value: unknown, { encoding }: BodyEncoding): Style & { readonly isStyled: boolean } {
  const { style, explode, allowReserved, contentType } = objectOf(memberOf(encoding, name))
  const isStyled = (style ?? explode ?? allowReserved) !== undefined
  const declaredType = textOf(contentType)
  return {
    isStyled,
    style: textOf(style) ?? 'form',
    explode: typeof explode === 'boolean' ? explode : (style ?? 'form') === 'form',
    allowReserved: allowReserved === true,
    isJson: !isStyled && (isObject(value) || (Array.isArray(value) && isJsonType(declaredType ?? ''))),
  }
}

function partsOf(name: string, value: unknown, placed: BodyLayout): Part[] {
  // A document may list several types or a range of them, and a part has exactly one.
  const listed = textOf(objectOf(memberOf(placed.body.encoding, name)).contentType)?.split(',') ?? []
  const type = listed.find((one) => !one.includes('*'))?.trim()
  if ('fields' in placed && placed.fields.some((field) => field.name === name && field.isFile)) {
    return [value].flat().map((member) => {
      const file = readFileArgument(member, name)
      return {
        name,
        data: file.data,
        filename: file.name ?? name,
        type: file.type ?? type ?? 'application/octet-stream',
      }
    })
  }
  const style = styleOf(name, value, placed.body)
  if (style.isStyled) return styledPairs(name, value, style, verbatim).map(([key, data]) => ({ name: key, data }))
  return (style.isJson ? [value] : [value].flat()).map((member) => ({
    name,
    data: scalarText(member),
    type: typeof member === 'object' ? 'application/json' : type,
  }))
}
