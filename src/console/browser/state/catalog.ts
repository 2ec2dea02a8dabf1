// What a server offers, in one shape for all kinds.
import { fold } from '../../../completion/fold.ts'
import { listEvents } from '../../../extensions/events/follow/client.ts'
import { EVENTS, type EventDescriptor } from '../../../extensions/events/wire.ts'
import type { Skill } from '../../../extensions/skills/index.ts'
import {
  allPages,
  type CallOptions,
  type Client,
  type Fields,
  type Prompt,
  type Resource,
  type ResourceTemplate,
  type ServerCapabilities,
  type Tool,
} from '../../../index.ts'
import { textOf } from '../text.ts'

const SKILLS = 'io.modelcontextprotocol/skills'

interface Items {
  tool: Tool
  prompt: Prompt
  resource: Resource
  template: ResourceTemplate
  skill: Skill
  event: EventDescriptor
  task: { taskId: string }
}

export type Kind = keyof Items

/** The protocol has no list of tasks. A task is reached by its address. */
export type ListedKind = Exclude<Kind, 'task'>

export interface EntryOf<K extends Kind> {
  kind: K
  /** Also its place in the page's address, after the `#`. */
  readonly id: string
  /** What a request names it by: a name, a URI or a template. */
  key: string
  title: string
  description: string
  /** What a search looks through. */
  folded: { key: string; all: string }
  item: Items[K]
}

export type Entry = { [K in Kind]: EntryOf<K> }[Kind]

export interface Listing {
  entries: Entry[]
  isLoading?: boolean
  /** Why it could not be listed. */
  problem?: string
}

/** A listing for each kind that the server offers. */
export type Catalog = Partial<Record<Kind, Listing>>

interface KindRow {
  label: string
  /** The list whose change notification covers this kind. */
  changesWith: 'tools' | 'prompts' | 'resources' | 'events'
  isOffered(capabilities: ServerCapabilities): unknown
  list(client: Client, options: CallOptions): Promise<Entry[]>
}

export const KINDS: Record<ListedKind, KindRow> = {
  tool: {
    label: 'Tools',
    changesWith: 'tools',
    isOffered: ({ tools }) => tools,
    list: async (client, options) =>
      (await client.listTools(options)).tools.map((item) =>
        entryOf('tool', item.name, item, { ...item, title: item.title ?? item.annotations?.title }),
      ),
  },
  prompt: {
    label: 'Prompts',
    changesWith: 'prompts',
    isOffered: ({ prompts }) => prompts,
    list: async (client, options) =>
      (await client.listPrompts(options)).prompts.map((item) => entryOf('prompt', item.name, item, item)),
  },
  resource: {
    label: 'Resources',
    changesWith: 'resources',
    isOffered: ({ resources }) => resources,
    list: async (client, options) =>
      (await client.listResources(options)).resources.map((item) => entryOf('resource', item.uri, item, item)),
  },
  template: {
    label: 'Templates',
    changesWith: 'resources',
    isOffered: ({ resources }) => resources,
    list: async (client, options) =>
      (await client.listResourceTemplates(options)).resourceTemplates.map((item) =>
        entryOf('template', item.uriTemplate, item, item),
      ),
  },
  skill: {
    label: 'Skills',
    changesWith: 'resources',
    isOffered: ({ extensions }) => extensions?.[SKILLS],
    async list(client, options) {
      const page = (params: Fields, using: CallOptions): Promise<Fields> => client.request('skills/list', params, using)
      const skills = (await allPages('skills/list', 'skills', page, options)).skills as Skill[]
      return skills.map((item) =>
        entryOf('skill', item.uri, item, { ...item.frontmatter, title: item.frontmatter.name }),
      )
    },
  },
  event: {
    label: 'Events',
    changesWith: 'events',
    isOffered: ({ extensions }) => extensions?.[EVENTS],
    list: async (client, options) =>
      (await listEvents(client, options)).map((item) => entryOf('event', item.name, item, item)),
  },
}

export const LISTED_KINDS = Object.keys(KINDS) as ListedKind[]

export function idOf(kind: Kind, key: string): string {
  return String(new URLSearchParams({ [kind]: key }))
}

/** The kind and the key in an address, which is what follows the `#`. */
export function parseAddress(address: string): { kind: Kind; key: string } | undefined {
  const [kind, key = ''] = [...new URLSearchParams(address)][0] ?? []
  return [...LISTED_KINDS, 'task'].includes(kind as Kind) ? { kind: kind as Kind, key } : undefined
}

/** The entry that an address names. A resource can be read, and a task followed, without being listed. */
export function find(catalog: Catalog, address: string): Entry | undefined {
  const { kind, key = '' } = parseAddress(address) ?? {}
  if (kind === 'task') return entryOf(kind, key, { taskId: key }, {})
  const listed = kind && catalog[kind]?.entries.find((entry) => entry.key === key)
  return listed ?? (kind === 'resource' ? entryOf(kind, key, { uri: key, name: key }, {}) : undefined)
}

/** The entries that have every word of `query`: the one of just that key, those with the words in their key, and the rest. */
export function search(entries: Entry[], query: string): Entry[] {
  const wanted = fold(query).trim()
  if (wanted === '') return entries
  const words = wanted.split(' ')
  const isIn = (text: string): boolean => words.every((word) => text.includes(word))
  const ranks: Entry[][] = [[], [], []]
  for (const entry of entries) {
    if (!isIn(entry.folded.all)) continue
    const { key } = entry.folded
    ranks[key === wanted ? 0 : isIn(key) ? 1 : 2]?.push(entry)
  }
  return ranks.flat()
}

type Words = { name?: unknown; title?: unknown; description?: unknown }

function entryOf<K extends Kind>(kind: K, name: unknown, item: Items[K], words: Words): EntryOf<K> {
  const key = textOf(name)
  const title = textOf(words.title)
  const description = textOf(words.description)
  const folded = { key: fold(key), all: fold([key, textOf(words.name), title, description].join(' ')) }
  return {
    kind,
    // Of thousands of entries, only the few on the screen need theirs.
    get id() {
      return idOf(kind, key)
    },
    key,
    title,
    description,
    folded,
    item,
  }
}
