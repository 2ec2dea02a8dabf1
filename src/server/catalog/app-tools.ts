// An app calls tools by the names that its author gave them, and knows nothing of the mounts that have prefixed those.
import { APPS, isMeantFor, namePrefixOf } from '../../protocol/apps.ts'
import { invalidParams, quote } from '../../protocol/errors.ts'
import { andThen } from '../../runtime/awaitable.ts'
import type { Exchange } from '../exchange.ts'
import { scoped } from '../scope.ts'
import { sees } from './access.ts'
import { directEntrance, intercepted } from './intercepted.ts'
import type { Item, Provider } from './provider.ts'

/**
 * For a host that shows apps, an unknown name finds the tool of that name in the one mount that has both it and an app.
 * The call then passes through the middleware again, so that a rule about the tool's full name still holds.
 */
export function withAppToolNames(provider: Provider): Provider {
  async function findUnprefixed(name: string, ex: Exchange): Promise<Item | undefined> {
    const tools = (await provider.list('tool', ex)).filter((tool) => sees(tool, ex))
    const prefixes = new Set(tools.map(({ entry }) => namePrefixOf(entry)).filter(Boolean))
    const direct = intercepted(provider, directEntrance(scoped(ex).scope), () => false)
    const found = await Promise.all([...prefixes].map((prefix) => direct.find('tool', prefix + name, ex)))
    const meant = found.flatMap((tool) => (tool && sees(tool, ex) && isMeantFor('app', tool.entry) ? tool : []))
    if (meant.length <= 1) return meant[0]
    const names = meant.map(({ entry }) => quote(entry.name)).join(', ')
    throw invalidParams(`Several tools have this name without their prefix. Name one of ${names}.`)
  }

  return {
    list: (kind, ex) => provider.list(kind, ex),
    find(kind, name, ex) {
      const found = provider.find(kind, name, ex)
      const isOpenToAll = found && !(found instanceof Promise) && !found.visible
      if (isOpenToAll || !ex.clientCapabilities.extensions?.[APPS]) return found
      return andThen(found, (tool) => (tool && sees(tool, ex) ? tool : findUnprefixed(name, ex)))
    },
  }
}
