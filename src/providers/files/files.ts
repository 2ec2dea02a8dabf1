import {
  defineResource,
  type Exchange,
  type Item,
  inSlices,
  NotFound,
  type Provider,
  type Resource,
  result,
  type Work,
} from '../../index.ts'
import { checkFilesOptions, type FilesOptions } from './options.ts'
import { servedTree } from './served-tree.ts'

export type { FilesOptions }

/**
 * Serves a folder as resources: listed, read with the right type, completed like an editor's quick-open, and watched.
 * It never leaves `root`, by `..` or by symlink, and hides dotfiles.
 *
 * @example
 * registry.mount(files('./handbook', { uri: 'docs://handbook/' }))
 */
export function files(root: string | URL, options: FilesOptions): Provider {
  checkFilesOptions(root, options)
  const { name = 'files', description, filter, maxBytes = 8 * 2 ** 20, maxListed = 10_000 } = options
  const base = options.uri.endsWith('/') ? options.uri : `${options.uri}/`
  const uriOf = (path: string): string => base + encodeURI(path).replace(/[?#]/g, encodeURIComponent)
  const tree = servedTree(root, filter)

  // What reading and listing need is loaded on first use, so that a server with no folder starts without it.
  async function read(path: string, uri: string): Promise<ReturnType<typeof result>> {
    const file = await tree.find(path)
    if (!file) throw new NotFound()
    const { readContents } = await import('./read.ts')
    return result({ contents: [await readContents({ uri, path, real: file.real }, maxBytes)] })
  }

  const template = defineResource(
    `${base}{+path}` as `${string}://{+path}`,
    { name, description, complete: { path: tree.complete } },
    ({ path }, ex) => read(path, ex.uri),
  )
  const templates = Object.freeze([template])

  const entryOf = (path: string, mimeType: string | undefined): Resource => ({ uri: uriOf(path), name: path, mimeType })

  /** The entry is the listed one however the URI is spelt, so that a mount's filter judges a read as it does the list. */
  async function findFile(uri: string): Promise<Item | undefined> {
    const resource = template.at(uri)
    if (!resource) return undefined
    // The matched resource's URI has no titles in it.
    const steps = resource.entry.uri.split('/').slice(base.split('/').length - 1)
    const asked = decodeURIComponent(steps.join('/')).toWellFormed()
    if (asked.split('/').includes('')) return undefined
    const [path, { mediaTypeOf }] = await Promise.all([tree.listedPathOf(asked), import('./media-type.ts')])
    return { ...resource, entry: { ...resource.entry, ...entryOf(path, mediaTypeOf(path)) } }
  }

  let listing: { readonly paths: readonly string[]; readonly items: Promise<readonly Item[]> } | undefined
  async function listFiles(ex: Exchange): Promise<readonly Item[]> {
    const [all, { mediaTypeOf }] = await Promise.all([tree.files(), import('./media-type.ts')])
    if (listing?.paths === all) return listing.items
    if (all.length > maxListed && maxListed > 0 && (listing?.paths.length ?? 0) <= maxListed) {
      const advice = `Only the ${maxListed} nearest the root are listed; raise maxListed to list more.`
      ex.report(new Error(`files(): ${root} has ${all.length} files. ${advice}`))
    }
    const itemOf = (path: string): Item<'resource'> => {
      const entry = entryOf(path, mediaTypeOf(path))
      return { entry, run: (args, ex) => (template.at(entry.uri) as Item<'resource'>).run(args, ex) }
    }
    listing = { paths: all, items: inSlices(listNearestRoot(all, maxListed, itemOf)) }
    return listing.items
  }

  const declared: NonNullable<Provider['declared']> = (kind) => (kind === 'template' ? templates : [])
  return {
    declared,
    offers: (capability) => capability === 'resources' || capability === 'completions',
    list: (kind, ex) => (kind === 'resource' ? listFiles(ex) : declared(kind)),
    find(kind, key) {
      if (kind === 'resource') return findFile(key)
      return kind === 'template' && key === template.entry.uriTemplate ? template : undefined
    },
    watch: (changed) =>
      tree.watch((path, change) => {
        changed({ uri: uriOf(path) })
        if (change !== 'changed') changed({ kind: 'resource' })
      }),
  }
}

/** The items of the `count` paths with the fewest folders, in their given order. */
function* listNearestRoot(
  all: readonly string[],
  count: number,
  itemOf: (path: string) => Item,
): Work<readonly Item[]> {
  const depths: number[] = []
  for (const path of all) if (depths.push(path.split('/').length) % 256 === 0) yield
  const listedDepths = Uint16Array.from(depths).sort().subarray(0, Math.min(count, all.length))
  const deepest = listedDepths.at(-1) ?? 0
  let roomAtDeepest = listedDepths.length - listedDepths.indexOf(deepest)
  const items: Item[] = []
  for (const [index, depth] of depths.entries()) {
    if (depth > deepest || (depth === deepest && roomAtDeepest-- <= 0)) continue
    items.push(itemOf(all[index] as string))
    yield
  }
  return Object.freeze(items)
}
