import { statSync } from 'node:fs'
import {
  checkOptions,
  defineResource,
  type Exchange,
  type Item,
  NotFound,
  type OptionNames,
  type Provider,
  result,
} from '../../index.ts'
// biome-ignore-start lint/style/noRestrictedImports: both are public, but their index exports this file, which would be a circle
import { folderTree } from '../../node/folders/folder-tree.ts'
import { paths } from '../../node/paths.ts'
// biome-ignore-end lint/style/noRestrictedImports: see above

export interface FilesOptions {
  /** What goes before each file's path to make its URI, such as `docs://handbook/`. */
  uri: string
  /** The name of the folder's template. Default: `files`. */
  name?: string | undefined
  /** The description of the folder's template. */
  description?: string | undefined
  /** The largest file that is read. Default: 8 MiB. */
  maxBytes?: number | undefined
  /** The most files that are listed, those nearest the root first. All are completed and read. Default: 10,000. */
  maxListed?: number | undefined
}

const OPTIONS: OptionNames<FilesOptions> = { uri: true, name: true, description: true, maxBytes: true, maxListed: true }
const BASE_URI = /^[a-z][a-z\d+.-]*:\/\/[^\s{}?#]*$/i

/**
 * Serves a folder as resources: listed, read with the right type, completed like an editor's quick-open, and watched.
 * It never leaves `root`, by `..` or by symlink, and hides dotfiles.
 *
 * @example
 * registry.mount(files('./handbook', { uri: 'docs://handbook/' }))
 */
export function files(root: string | URL, options: FilesOptions): Provider {
  checkFilesOptions(root, options)
  const { name = 'files', description, maxBytes = 8 * 2 ** 20, maxListed = 10_000 } = options
  const base = options.uri.endsWith('/') ? options.uri : `${options.uri}/`
  const uriOf = (path: string): string => base + encodeURI(path).replace(/[?#]/g, encodeURIComponent)
  const tree = folderTree(root)

  // What reading and listing need is loaded on first use, so that a server with no folder starts without it.
  async function read(path: string, uri: string): Promise<ReturnType<typeof result>> {
    const [target, { readContents }] = await Promise.all([tree.resolve(path), import('./read.ts')])
    if (!target || target.isFolder) throw new NotFound()
    return result({ contents: [await readContents({ uri, path, real: target.real }, maxBytes)] })
  }

  const template = defineResource(
    `${base}{+path}` as `${string}://{+path}`,
    { name, description, complete: { path: paths(root, { match: 'fuzzy' }) } },
    ({ path }, ex) => read(path, ex.uri),
  )
  const templates = Object.freeze([template])

  let listing: { readonly paths: readonly string[]; readonly items: readonly Item[] } | undefined
  async function listFiles(ex: Exchange): Promise<readonly Item[]> {
    const [all, { mediaTypeOf }] = await Promise.all([tree.files(), import('./media-type.ts')])
    if (listing?.paths === all) return listing.items
    if (all.length > maxListed && maxListed > 0 && (listing?.paths.length ?? 0) <= maxListed) {
      const advice = `Only the ${maxListed} nearest the root are listed; raise maxListed to list more.`
      ex.report(new Error(`files(): ${root} has ${all.length} files. ${advice}`))
    }
    const items = nearestRoot(all, maxListed).map((path): Item<'resource'> => {
      const uri = uriOf(path)
      return { entry: { uri, name: path, mimeType: mediaTypeOf(path) }, run: (args, ex) => at(uri).run(args, ex) }
    })
    listing = { paths: all, items: Object.freeze(items) }
    return listing.items
  }
  const at = (uri: string) => template.at(uri) as Item<'resource'>

  const declared: NonNullable<Provider['declared']> = (kind) => (kind === 'template' ? templates : [])
  return {
    declared,
    offers: (capability) => capability === 'resources' || capability === 'completions',
    list: (kind, ex) => (kind === 'resource' ? listFiles(ex) : declared(kind)),
    find(kind, key) {
      if (kind === 'resource') return template.at(key)
      return kind === 'template' && key === template.entry.uriTemplate ? template : undefined
    },
    watch: (changed) =>
      tree.watch((path, change) => {
        changed({ uri: uriOf(path) })
        if (change !== 'changed') changed({ kind: 'resource' })
      }),
  }
}

function checkFilesOptions(root: string | URL, options: FilesOptions | undefined): void {
  checkOptions('files()', options, OPTIONS)
  if (typeof options?.uri !== 'string' || !BASE_URI.test(options.uri)) {
    throw new TypeError(
      'files(): "uri" must be the start of a URI, with no query or variable, such as "docs://handbook/".',
    )
  }
  for (const limit of ['maxBytes', 'maxListed'] as const) {
    const value = options[limit] ?? 0
    if (typeof value !== 'number' || !(value >= 0)) throw new TypeError(`files(): "${limit}" must be zero or more.`)
  }
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new TypeError(`files(): ${root} is not a folder.`)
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
