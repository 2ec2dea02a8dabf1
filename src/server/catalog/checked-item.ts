// What somebody else's provider gives is checked before it joins a list, since clients refuse a whole list for one bad entry.
import { quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import { checkAccess, checkToolName } from './checks.ts'
import { isMatched } from './lists.ts'
import { type Item, KINDS, type Kind, keyOf } from './provider.ts'

const isText = (value: unknown): boolean => typeof value === 'string'
const isListWith = (field: string) => (value: unknown) =>
  Array.isArray(value) && value.every((part) => isText(part?.[field]))

/** What each field of an entry must be, where it is present. */
const FIELDS: Record<string, (value: unknown) => boolean> = {
  title: isText,
  description: isText,
  mimeType: isText,
  size: (value) => typeof value === 'number',
  icons: isListWith('src'),
  arguments: isListWith('name'),
  annotations: isObject,
  _meta: isObject,
  inputSchema: (value) => isObject(value) && (value.type ?? 'object') === 'object',
  outputSchema: isObject,
}

const isBlock = (block: unknown): boolean => isObject(block) && (block.type !== 'resource' || isObject(block.resource))

/** What each part of a result must be, as far as an older revision's shape is made from it. */
const PARTS: Record<Kind, (part: unknown) => boolean> = {
  tool: isBlock,
  prompt: (message) => isObject(message) && isBlock(message.content),
  resource: isObject,
  template: isObject,
}

/** Items that a registry has checked already, and that mounting it again need not wrap. */
const trusted = new WeakSet<Item>()

export function trust(item: Item): Item {
  if (!isMatched(item)) trusted.add(item)
  return item
}

/** The item as a plain object whose results are checked too. Throws if it is not an item of this kind. */
export function checkedItem(kind: Kind, item: Item, label: string): Item {
  if (trusted.has(item)) return item
  const { entry, visible, scopes, statelessAnswers, isPresumed, complete, subscribe, resolveArguments, resolveUri } =
    Object(item) as Item
  const key = isObject(entry) ? keyOf(kind, entry) : undefined
  if (typeof key !== 'string' || typeof entry.name !== 'string' || typeof item.run !== 'function') {
    throw new TypeError(`${label}: a ${kind} needs "run", and an "entry" with its "${KINDS[kind].key}" and "name".`)
  }
  const where = `${label}: ${kind} ${quote(key)}`
  checkAccess(item, where)
  if (kind === 'tool') {
    checkToolName(key)
    if (!isObject((entry as unknown as Fields).inputSchema)) throw new TypeError(`${where} has no "inputSchema".`)
  }
  const expect = <T>(answer: T | PromiseLike<T>, field: string, isSound: (value: unknown) => boolean): Awaitable<T> =>
    andThen(adopt(answer), (result) => {
      const isInterim = isObject(result) && (result.resultType ?? 'complete') !== 'complete'
      if (isInterim || isSound((result as Fields | undefined)?.[field])) return result
      throw new TypeError(`${where} gave a result with no proper "${field}".`)
    })
  return {
    entry: checkedEntry(entry as unknown as Fields, where),
    visible,
    scopes,
    statelessAnswers,
    isPresumed,
    resolveArguments: resolveArguments && ((args, ex) => adopt(resolveArguments.call(item, args, ex))),
    resolveUri: resolveUri && ((ex) => adopt(resolveUri.call(item, ex))),
    subscribe: subscribe && ((ex) => adopt(subscribe.call(item, ex))),
    run: (args, ex) =>
      expect(item.run(args, ex), KINDS[kind].gives, (parts) => Array.isArray(parts) && parts.every(PARTS[kind])),
    complete:
      complete &&
      ((params, ex) =>
        expect(
          complete.call(item, params, ex),
          'completion',
          (found) => isObject(found) && Array.isArray(found.values),
        )),
  }
}

/** Throws for a field of the wrong type. Two harmless slips are mended: `null` for no value, and an untyped input schema. */
function checkedEntry(entry: Fields, where: string): Item['entry'] {
  let mended = entry
  for (const [field, isSound] of Object.entries(FIELDS)) {
    const value = entry[field]
    if (value === null) mended = { ...mended, [field]: undefined }
    else if (value !== undefined && !isSound(value)) throw new TypeError(`${where} has no proper "${field}".`)
  }
  const schema = mended.inputSchema as Fields | undefined
  if (schema && !schema.type) mended = { ...mended, inputSchema: { ...schema, type: 'object' } }
  return mended as unknown as Item['entry']
}
