import { type Awaitable, adopt, andThen, attempt } from '../../protocol/awaitable.ts'
import { ErrorCode, invalidParams, ProtocolError, quote } from '../../protocol/errors.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import { type FoundResource, requireScopes } from '../catalog/catalog.ts'
import { isMarked, partsOf, toContents } from '../content.ts'
import { NotFound } from '../errors.ts'
import { downgradeReadResult } from '../legacy/translate.ts'
import { type Method, stringParam } from './method.ts'

function unknownResource(uri: string, call: Call, message = `Unknown resource ${quote(uri)}.`): ProtocolError {
  const code = call.peer.revision.modern ? ErrorCode.InvalidParams : ErrorCode.ResourceNotFound
  return new ProtocolError(code, message, { data: { uri } })
}

/** The resource at this URI, if the caller may use it. A hidden one is as unknown as an absent one. */
export function usableResource(uri: string, call: Call): FoundResource {
  const found = call.core.catalog.findResource(uri, call.principal)
  if (!found) throw unknownResource(uri, call)
  requireScopes(found.item.options, call.principal)
  return found
}

export const readResource: Method = {
  capability: 'resources',
  cacheable: true,
  target: (params, call) => usableResource(stringParam(params, 'uri'), call).item,
  downgrade: downgradeReadResult,
  run(params, call) {
    const uri = stringParam(params, 'uri')
    const found = usableResource(uri, call)
    const { catalog } = call.core
    const { cache, visible, scopes } = found.item.options
    if (cache) call.cache = cache
    // For another caller, an item that this one cannot see might take the same URI.
    const mayBeShadowed = found.item.template && catalog.resource.selective + catalog.template.selective > 0
    if (visible || scopes || mayBeShadowed) call.personal = true
    return attempt(
      () => andThen(validVariables(found), (variables) => read(uri, found, variables, call)),
      (error) => {
        if (!(error instanceof NotFound)) throw error
        throw unknownResource(uri, call, error.message === NotFound.MESSAGE ? undefined : error.message)
      },
    )
  },
}

function validVariables({ item, variables }: FoundResource): Awaitable<Fields> {
  if (!item.input) return variables
  return andThen(item.input.validate(variables), (input) => {
    if (input.problem === undefined) return input.value as Fields
    throw invalidParams(`Invalid variables for "${item.key}": ${input.problem}`)
  })
}

function read(uri: string, { item }: FoundResource, variables: Fields, call: Call): Awaitable<object> {
  return andThen(adopt(call.handle(item, variables)), (value) => {
    if (value === undefined) throw new NotFound()
    if (isMarked(value, 'result')) return value.value
    return { contents: partsOf(value).map((part) => toContents(part, uri, item.options.mimeType)) }
  })
}
