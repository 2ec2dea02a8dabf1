import { readJson, writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import { eachSchema, entriesOf, type JsonSchema, resolveRef } from '../json-schema.ts'

/** A copy without `$schema`, in which every `$ref` that is not recursive is inlined. */
export function inlined(raw: JsonSchema): JsonSchema {
  const { $schema, $defs, definitions, ...json } = copyOf(raw)
  const kept = new Set<JsonSchema>()
  const inline = (node: JsonSchema): void => {
    for (let target = resolveRef(node.$ref, raw); isObject(target); target = resolveRef(node.$ref, raw)) {
      if (isRecursive(target, raw)) return void kept.add(target)
      delete node.$ref
      Object.assign(node, { ...copyOf(target), ...node })
    }
  }
  eachSchema(json, inline)
  if (kept.size === 0) return json

  const copies = new Map<unknown, JsonSchema>()
  for (const target of kept) {
    if (target === raw) continue
    const copy = copyOf(target)
    eachSchema(copy, inline)
    copies.set(target, copy)
  }
  for (const keyword of ['$defs', 'definitions']) {
    const used = entriesOf(raw[keyword]).filter(([, target]) => copies.has(target))
    if (used.length) json[keyword] = Object.fromEntries(used.map(([name, target]) => [name, copies.get(target)]))
  }
  return json
}

function copyOf(schema: JsonSchema): JsonSchema {
  return readJson(writeJson(schema)) as JsonSchema
}

function isRecursive(start: JsonSchema, root: JsonSchema): boolean {
  const reached = new Set<JsonSchema>()
  const follow = ({ $defs, definitions, ...own }: JsonSchema): void =>
    eachSchema(own, ({ $ref }) => {
      const target = resolveRef($ref, root)
      if (isObject(target)) reached.add(target)
    })
  follow(start)
  for (const target of reached) follow(target)
  return reached.has(start)
}
