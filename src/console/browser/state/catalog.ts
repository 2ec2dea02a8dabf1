// What a server offers, in one shape for all four kinds.
import { fold } from '../../../completion/fold.ts'
import type { Client, Prompt, Resource, ResourceTemplate, Tool } from '../../../index.ts'
import { textOf } from '../text.ts'

interface Items {
  tool: Tool
  prompt: Prompt
  resource: Resource
  template: ResourceTemplate
}

export type Kind = keyof Items

export interface EntryOf<K extends Kind> {
  kind: K
  /** Also its place in the page's address, after the `#`. */
  id: string
  /** What a request names it by: a name, a URI or a template. */
  key: string
  title: string
  description: string
  /** What a search looks through. */
  folded: string
  item: Items[K]
}

export type Entry = { [K in Kind]: EntryOf<K> }[Kind]

export interface Shelf {
  entries: Entry[]
  /** Why it could not be listed. */
  problem?: string
}

export type Catalog = Partial<Record<Kind, Shelf>>

export const KINDS = {
  tool: { label: 'Tools', capability: 'tools' },
  prompt: { label: 'Prompts', capability: 'prompts' },
  resource: { label: 'Resources', capability: 'resources' },
  template: { label: 'Templates', capability: 'resources' },
} as const

export const ALL_KINDS = Object.keys(KINDS) as Kind[]

export async function list(client: Client, kind: Kind): Promise<Entry[]> {
  switch (kind) {
    case 'tool':
      return (await client.listTools()).tools.map((item) => entryOf(kind, item.name, item))
    case 'prompt':
      return (await client.listPrompts()).prompts.map((item) => entryOf(kind, item.name, item))
    case 'resource':
      return (await client.listResources()).resources.map((item) => entryOf(kind, item.uri, item))
    case 'template':
      return (await client.listResourceTemplates()).resourceTemplates.map((item) =>
        entryOf(kind, item.uriTemplate, item),
      )
  }
}

export function idOf(kind: Kind, key: string): string {
  return String(new URLSearchParams({ [kind]: key }))
}

/** The entry that an address names. A resource can be read without being listed. */
export function find(catalog: Catalog, address: string): Entry | undefined {
  const [kind, key = ''] = [...new URLSearchParams(address)][0] ?? []
  if (!ALL_KINDS.includes(kind as Kind)) return undefined
  const id = idOf(kind as Kind, key)
  const listed = catalog[kind as Kind]?.entries.find((entry) => entry.id === id)
  return listed ?? (kind === 'resource' ? entryOf(kind, key, { uri: key, name: key }) : undefined)
}

/** The entries that have every word of `query`. */
export function search(entries: Entry[], query: string): Entry[] {
  const words = fold(query).split(' ')
  return entries.filter(({ folded }) => words.every((word) => folded.includes(word)))
}

function entryOf<K extends Kind>(kind: K, name: unknown, item: Items[K]): EntryOf<K> {
  const key = textOf(name)
  const title = textOf(item.title ?? (item as Tool).annotations?.title)
  const description = textOf(item.description)
  const folded = fold([key, textOf(item.name), title, description].join(' '))
  return { kind, id: idOf(kind, key), key, title, description, folded, item }
}
