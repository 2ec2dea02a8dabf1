import type { Fields, Item, Kind, ResourceTemplate } from '../../../index.ts'
import { Templates } from './templates.ts'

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

/** One of an upstream's lists, as items. */
export class Listing {
  readonly items: readonly Item[]
  /** The entries as JSON, which tells whether a later list is the same. */
  readonly json: string
  readonly #byKey = new Map<string, Item>()
  #templates: Templates | undefined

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
    this.#templates ??= new Templates([...this.#byKey.values()].map(({ entry }) => entry as ResourceTemplate))
    return this.#templates.find(uri)
  }
}
