import {
  defineResource,
  type Exchange,
  type Item,
  NotFound,
  type Provider,
  type Resource,
  result,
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
    // People type an accent as one character, and some systems save it as two.
    const target = (await tree.resolve(path)) ?? (await tree.resolve(path.normalize('NFD')))
    if (!target || target.isFolder) throw new NotFound()
    const { readContents } = await import('./read.ts')
    return result({ contents: [await readContents({ uri, path, real: target.real }, maxBytes)] })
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
    const steps = uri.split('/').slice(base.split('/').length - 1)
    const path = decodeURIComponent(steps.join('/'))
    if (path.split('/').includes('')) return undefined
    const { mediaTypeOf } = await import('./media-type.ts')
    return { ...resource, entry: { ...resource.entry, ...entryOf(path, mediaTypeOf(path)) } }
  }

  let listing: { readonly paths: readonly string[]; readonly items: readonly Item[] } | undefined
  async function listFiles(ex: Exchange): Promise<readonly Item[]> {
    const [all, { mediaTypeOf }] = await Promise.all([tree.files(), import('./media-type.ts')])
    if (listing?.paths === all) return listing.items
    if (all.length > maxListed && maxListed > 0 && (listing?.paths.length ?? 0) <= maxListed) {
      const advice = `Only the ${maxListed} nearest the root are listed; raise maxListed to list more.`
      ex.report(new Error(`files(): ${root} has ${all.length} files. ${advice}`))
    }
    const items = nearestRoot(all, maxListed).map((path): Item<'resource'> => {
      const entry = entryOf(path, mediaTypeOf(path))
      return { entry, run: (args, ex) => (template.at(entry.uri) as Item<'resource'>).run(args, ex) }
    })
    listing = { paths: all, items: Object.freeze(items) }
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

/** The `count` paths with the fewest folders, in their given order. */
function nearestRoot(all: readonly string[], count: number): readonly string[] {
  if (all.length <= count) return all
  const byDepth: string[][] = []
  for (const path of all) {
    const depth = path.split('/').length
    byDepth[depth] ??= []
    byDepth[depth].push(path)
  }
  const nearest = new Set(byDepth.flat().slice(0, count))
  return all.filter((path) => nearest.has(path))
}
