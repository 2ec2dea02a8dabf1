import { defineResource, type Fields, type Item, type Kind, type ResourceTemplate } from '../../../index.ts'

/** What the protocol calls the list of each kind. */
export const LISTS = {
  tool: { method: 'tools/list', field: 'tools', key: 'name', capability: 'tools' },
  prompt: { method: 'prompts/list', field: 'prompts', key: 'name', capability: 'prompts' },
  resource: { method: 'resources/list', field: 'resources', key: 'uri', capability: 'resources' },
  template: {
    method: 'resources/templates/list',
    field: 'resourceTemplates',
    key: 'uriTemplate',
    capability: 'resources',
  },
} as const

interface Matcher {
  readonly entry: ResourceTemplate
  at(uri: string): unknown
}

/** One of an upstream's lists, as items. */
export class Listing {
  readonly items: readonly Item[]
  /** The entries as JSON, which tells whether a later list is the same. */
  readonly json: string
  readonly #byKey = new Map<string, Item>()
  #matchers: Matcher[] | undefined

  constructor(kind: Kind, items: Item[], json: string) {
    this.items = Object.freeze(items)
    this.json = json
    for (const item of items) {
      const key = (item.entry as unknown as Fields)[LISTS[kind].key]
      // The first of two with one key is the one that is listed.
      if (typeof key === 'string' && !this.#byKey.has(key)) this.#byKey.set(key, item)
    }
  }

  get(key: string): Item | undefined {
    return this.#byKey.get(key)
  }

  keys(): string[] {
    return [...this.#byKey.keys()]
  }

  /** In a list of templates, the one with the most literal text among those that match. */
  templateFor(uri: string): ResourceTemplate | undefined {
    this.#matchers ??= [...this.#byKey.values()]
      .flatMap(({ entry }) => matcherOf(entry as ResourceTemplate))
      .sort((one, other) => literalLength(other.entry) - literalLength(one.entry))
    return this.#matchers.find(({ at }) => at(uri))?.entry
  }
}

function matcherOf(entry: ResourceTemplate): Matcher[] {
  try {
    const made = defineResource(entry.uriTemplate, {}, () => undefined)
    return 'at' in made ? [{ entry, at: made.at }] : []
  } catch {
    // A template that is no RFC 6570 is still listed, and its URIs are then unlisted ones.
    return []
  }
}

function literalLength({ uriTemplate }: ResourceTemplate): number {
  return uriTemplate.replace(/\{[^{}]*\}/g, '').length
}
