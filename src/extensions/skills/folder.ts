// Reads a folder of skills into memory, so that what is served always matches its digest. It happens at start-up,
// where reading many small files synchronously is several times faster.
import { isUtf8 } from 'node:buffer'
import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { basename, extname, join } from 'node:path'
import type { Resource } from '../../index.ts'
import { resolveInside } from '../../node/index.ts'
import { frontMatterOf, withPlainLines } from './front-matter.ts'
import { digestOf, type FrontMatter, MANIFEST, type Skill, type SkillResource } from './skill.ts'

/** What every host must accept of one skill, and so the most that is safe to serve. */
const MAX_FILES = 512
const MAX_BYTES = 16 * 2 ** 20
const MAX_DESCRIPTION = 1024
const NAME = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/
/** What an editor or a file system that ignores case makes of the name. */
const MISNAMED = /^skill\.md(\.txt)?$/i

const MIME_TYPES = new Map([
  ['.md', 'text/markdown'],
  ['.html', 'text/html'],
  ['.csv', 'text/csv'],
  ['.js', 'text/javascript'],
  ['.py', 'text/x-python'],
  ['.json', 'application/json'],
  ['.yaml', 'application/yaml'],
  ['.yml', 'application/yaml'],
  ['.pdf', 'application/pdf'],
  ['.svg', 'image/svg+xml'],
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
])

export interface SkillFile {
  readonly resource: Resource
  readonly body: string | Uint8Array
}

export interface Folder {
  readonly skills: Skill[]
  readonly files: SkillFile[]
  /** The children of each directory that leads to a skill or lies in one, by its URI. */
  readonly directories: Map<string, Resource[]>
}

interface Place {
  /** As the author knows it, for errors. */
  readonly path: string
  readonly real: string
  readonly segments: readonly string[]
}

/** A skill whose files are being gathered. */
interface Gathering {
  readonly place: Place
  readonly resources: SkillResource[]
  bytes: number
}

export async function readFolder(root: string): Promise<Folder> {
  const top = await realpath(join(root, '/')).catch((cause) => {
    throw new Error(`skills() cannot open the folder ${root}; check that it exists and may be read.`, { cause })
  })
  const folder: Folder = { skills: [], files: [], directories: new Map() }

  /** Says whether anything in the directory is served. `above` holds the real paths that lead to it. */
  async function visit(place: Place, enclosing: Gathering[], above: string[]): Promise<boolean> {
    const entries = readdirSync(place.real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    const names = entries.map(({ name }) => name)
    const own: Gathering | undefined = names.includes(MANIFEST) ? { place, resources: [], bytes: 0 } : undefined
    const within = own ? [...enclosing, own] : enclosing
    const misnamed = within.length === 0 && names.find((name) => MISNAMED.test(name))
    if (misnamed) throw new Error(`${join(place.path, misnamed)}: a skill's file must be named exactly ${MANIFEST}.`)
    // A folder that is itself a skill lends its name to the URIs.
    const segments = own && place.segments.length === 0 ? [basename(root)] : place.segments
    const children: Resource[] = []
    for (const entry of entries) {
      const { name } = entry
      const path = join(place.path, name)
      const target = await targetOf(entry, place.real, top)
      const child = target && { path, real: target.real, segments: [...segments, name] }
      if (own && name === MANIFEST) children.push(addSkill(path, child, own, within))
      else if (!child || child.real === place.real || above.includes(child.real)) continue
      else if (target.isFolder) {
        const isServed = await visit(child, within, [...above, place.real])
        if (isServed) children.push({ uri: uriOf(child.segments), name, mimeType: 'inode/directory' })
      } else if (within.length > 0) {
        const bytes = readWithin(child, within)
        if (bytes) children.push(addFile(child, bytes, within))
      }
    }
    const isServed = within.length > 0 || children.length > 0
    if (isServed && segments.length > 0) folder.directories.set(uriOf(segments), children)
    return isServed
  }

  function addSkill(path: string, file: Place | undefined, own: Gathering, within: Gathering[]): Resource {
    const saved = file && readWithin(file, within)
    if (!saved) throw new Error(`${path}: it must be a file in ${root}, not a link that leads out of it or nowhere.`)
    if (!isText(saved)) throw new Error(`${path}: it is not UTF-8 text. Save it again with that encoding.`)
    const text = withPlainLines(saved.toString())
    const frontmatter = checkedFrontMatter(text, path, file.segments.at(-2) as string)
    const { name, description } = frontmatter
    folder.skills.push({ uri: uriOf(file.segments), frontmatter, resources: own.resources })
    return addFile(file, Buffer.from(text), within, { name, description })
  }

  function addFile({ path, segments }: Place, bytes: Buffer, within: Gathering[], about?: Partial<Resource>): Resource {
    const uri = uriOf(segments)
    const size = bytes.length
    const body = isText(bytes) ? bytes.toString() : bytes
    const fallback = body === bytes ? 'application/octet-stream' : 'text/plain'
    const mimeType = MIME_TYPES.get(extname(path).toLowerCase()) ?? fallback
    const resource = { uri, name: basename(path), mimeType, size, ...about }
    const entry = { uri, digest: digestOf(bytes), size }
    for (const { resources } of within) resources.push(entry)
    folder.files.push({ resource, body })
    return resource
  }

  await visit({ path: root, real: top, segments: [] }, [], [])
  if (folder.skills.length > 0) return folder
  throw new Error(`skills() found no skill in ${root}. Each is a folder with a ${MANIFEST}.`)
}

/** Where an entry of the real folder `parent` leads, unless it is a dotfile or leads out of `top`. */
async function targetOf(entry: Dirent, parent: string, top: string): ReturnType<typeof resolveInside> {
  if (entry.name.startsWith('.')) return undefined
  const real = join(parent, entry.name)
  return entry.isFile() ? { real, isFolder: false } : resolveInside(top, real)
}

/** Counts a file against its skills before reading it. Sockets and pipes are not files. */
function readWithin({ real }: Place, within: Gathering[]): Buffer | undefined {
  const stats = statSync(real)
  if (!stats.isFile()) return undefined
  for (const skill of within) {
    skill.bytes += stats.size
    if (skill.resources.length < MAX_FILES && skill.bytes <= MAX_BYTES) continue
    throw new Error(`${skill.place.path}: a skill may have ${MAX_FILES} files and 16 MiB at most. Move some out of it.`)
  }
  return readFileSync(real)
}

function checkedFrontMatter(text: string, path: string, folderName: string): FrontMatter {
  try {
    const fields = frontMatterOf(text)
    const { name, description } = fields
    if (typeof name !== 'string' || !NAME.test(name)) {
      throw new Error('its "name" must be text: up to 64 lower-case letters and digits, with single hyphens between.')
    }
    if (name !== folderName) throw new Error(`its "name" is "${name}", but must be its folder's, "${folderName}".`)
    if (typeof description !== 'string' || description.trim() === '' || [...description].length > MAX_DESCRIPTION) {
      throw new Error(`its "description" must be text of 1 to ${MAX_DESCRIPTION} characters.`)
    }
    return fields as FrontMatter
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message}`, { cause })
  }
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}

function uriOf(segments: readonly string[]): string {
  return `skill://${segments.map(encodeURIComponent).join('/')}`
}
