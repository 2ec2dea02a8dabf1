import { invalidParams } from '../../protocol/errors.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import type { Call } from '../call.ts'
import { type FoundResource, requireScopes } from '../catalog/catalog.ts'
import { partsOf, toContents, wholeResult } from '../content.ts'
import { NotFound, unknownResource } from '../errors.ts'
import { downgradeReadResult } from '../legacy/translate.ts'
import { type Method, stringParam } from './method.ts'

/** The resource at this URI, if the caller may use it. A hidden one is as unknown as an absent one. */
export function usableResource(uri: string, call: Call): FoundResource {
  const found = call.core.catalog.findResource(uri, call.principal)
  if (!found) throw unknownResource(call.peer.revision, uri)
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
    return andThen(validVariables(found), (variables) => read(uri, found, variables, call))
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
    return (
      wholeResult(value, 'contents') ?? {
        contents: partsOf(value).map((part) => toContents(part, uri, item.options.mimeType)),
      }
    )
  })
}
