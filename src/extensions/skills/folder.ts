// Reads a folder of skills into memory, so that what is served always matches its digest.
import { isUtf8 } from 'node:buffer'
import { readFileSync, statSync } from 'node:fs'
import type { Resource } from '../../index.ts'
import { isBinaryType, mediaTypeOf } from '../../providers/files/media-type.ts'
import { type Manifest, readManifest } from './manifest.ts'
import { digestOf, MANIFEST, type Skill, type SkillResource } from './skill.ts'
import { type Entry, leavesOf, readTree } from './tree.ts'

/** What every host must accept of one skill, and so the most that is safe to serve. */
const MAX_FILES = 512
const MAX_BYTES = 16 * 2 ** 20
/** What an editor or a file system that ignores case makes of the name. */
const MISNAMED = /^skill\.md(\.txt)?$/i

export interface SkillFile {
  readonly resource: Resource
  readonly entry: SkillResource
  readonly body: string | Uint8Array
}

export interface Folder {
  readonly skills: Skill[]
  readonly files: SkillFile[]
  /** The children of each directory that leads to a skill or lies in one, by its URI. */
  readonly directories: [string, Resource[]][]
  /** What was mended or left out, each with its file and the cause. */
  readonly problems: Error[]
}

/** What is served from one directory and those below it. `uri` is the directory's own. */
interface Served extends Folder {
  readonly uri: string
  readonly name: string
}

/** Where a directory lies. */
interface Position {
  /** The URI segments that lead to it. The root has none, and adds its own name only if it is a skill. */
  readonly parent: readonly string[] | undefined
  readonly isInSkill: boolean
  /** The names that are in use beside it. */
  readonly taken: Set<string>
}

export async function readFolder(root: string): Promise<Folder> {
  const unreadable: Error[] = []
  const tree = await readTree(root, (problem) => unreadable.push(problem))
  const served = await serveDirectory(tree, { parent: undefined, isInSkill: false, taken: new Set() })
  const problems = [...unreadable, ...served.problems]
  if (served.skills.length > 0) return { ...served, problems }
  const causes = problems.map(({ message }) => `\n${message}`).join('')
  throw new Error(`skills() found no skill in ${root}. Each is a folder with a valid ${MANIFEST}.${causes}`)
}

/** A faulty skill costs only itself: its directory is then an ordinary one, which may hold others or lie in one. */
async function serveDirectory(directory: Entry, position: Position): Promise<Served> {
  const files = directory.children?.filter(({ children }) => !children) ?? []
  const file =
    files.find(({ name }) => name === MANIFEST) ?? files.find(({ name }) => !position.isInSkill && MISNAMED.test(name))
  if (!file) return serveContents(directory, directory.name, position)
  try {
    const manifest = await manifestOf(directory, file, position)
    const served = await serveContents(directory, manifest.frontmatter.name, position, { ...manifest, file })
    if (manifest.mended.length > 0) served.problems.unshift(new Error(`${file.path}: ${manifest.mended.join('; ')}.`))
    return served
  } catch (cause) {
    const served = await serveContents(directory, directory.name, position)
    served.problems.unshift(new Error(`${file.path}: the skill is left out, as ${(cause as Error).message}`, { cause }))
    return served
  }
}

async function manifestOf(directory: Entry, file: Entry, { isInSkill, taken }: Position): Promise<Manifest> {
  const sizes = leavesOf(directory).flatMap((leaf) => sizeOf(leaf) ?? [])
  if (sizes.length > MAX_FILES || sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES) {
    throw new Error(`a skill may have ${MAX_FILES} files and 16 MiB at most. Move some out of it.`)
  }
  const saved = bytesOf(file)
  if (!saved) throw new Error('it must be a file, not a link that leads out of the folder or nowhere.')
  if (!isText(saved)) throw new Error('it is not UTF-8 text. Save it again with that encoding.')
  const manifest = await readManifest(saved.toString(), directory.name)
  const { mended, frontmatter } = manifest
  if (file.name !== MANIFEST) mended.push(`it must be named exactly ${MANIFEST}, and is served so`)
  if (frontmatter.name !== directory.name) {
    if (taken.has(frontmatter.name)) throw new Error(`its name "${frontmatter.name}" is in use beside it.`)
    mended.push(`its folder is served as "${frontmatter.name}"`)
  }
  // It may be a template or a sample, which the skill around it needs as it is.
  if (isInSkill && mended.length > 0)
    throw new Error(`it lies in another skill, and would need mending (${mended[0]}).`)
  taken.add(frontmatter.name)
  return manifest
}

async function serveContents(
  { children = [] }: Entry,
  name: string,
  position: Position,
  manifest?: Manifest & { file: Entry },
): Promise<Served> {
  const segments = position.parent || manifest ? [...(position.parent ?? []), name] : []
  const isInSkill = position.isInSkill || manifest !== undefined
  const within = { parent: segments, isInSkill, taken: new Set(children.map((child) => child.name)) }
  const served: Served = { uri: uriOf(segments), name, skills: [], files: [], directories: [], problems: [] }
  const listing: Resource[] = []
  const addFile = (name: string, bytes: Buffer | undefined, about?: Partial<Resource>): void => {
    if (!bytes) return
    const file = fileOf([...segments, name], bytes, about)
    served.files.push(file)
    listing.push(file.resource)
  }
  for (const child of children) {
    if (child === manifest?.file) {
      addFile(MANIFEST, Buffer.from(manifest.text), { name, description: manifest.frontmatter.description })
    } else if (child.children) {
      const inner = await serveDirectory(child, within)
      if (inner.directories.length > 0) listing.push({ uri: inner.uri, name: inner.name, mimeType: 'inode/directory' })
      addAll(served, inner)
    } else if (isInSkill) addFile(child.name, bytesOf(child))
  }
  if (manifest) {
    const resources = served.files.map(({ entry }) => entry)
    served.skills.unshift({ uri: uriOf([...segments, MANIFEST]), frontmatter: manifest.frontmatter, resources })
  }
  if (segments.length > 0 && (isInSkill || listing.length > 0)) served.directories.push([served.uri, listing])
  return served
}

/** One by one, since a spread of very many arguments overflows the stack. */
function addAll(to: Folder, from: Folder): void {
  for (const skill of from.skills) to.skills.push(skill)
  for (const file of from.files) to.files.push(file)
  for (const directory of from.directories) to.directories.push(directory)
  for (const problem of from.problems) to.problems.push(problem)
}

function fileOf(segments: readonly string[], bytes: Buffer, about?: Partial<Resource>): SkillFile {
  const uri = uriOf(segments)
  const name = segments.at(-1) as string
  const size = bytes.length
  const body = isText(bytes) ? bytes.toString() : bytes
  const mimeType = typeOf(name, typeof body === 'string')
  return { resource: { uri, name, mimeType, size, ...about }, entry: { uri, digest: digestOf(bytes), size }, body }
}

/** An extension may stand for something else too, as that of `go.mod` does for a kind of sound. */
function typeOf(name: string, holdsText: boolean): string {
  const type = mediaTypeOf(name)
  if (holdsText) return type && !isBinaryType(type) ? type : 'text/plain'
  return type ?? 'application/octet-stream'
}

/** Sockets, pipes and links that may not be followed are not files, and have no size. */
function sizeOf({ real }: Entry): number | undefined {
  const stats = real === undefined ? undefined : statSync(real)
  return stats?.isFile() ? stats.size : undefined
}

function bytesOf(entry: Entry): Buffer | undefined {
  return sizeOf(entry) === undefined ? undefined : readFileSync(entry.real as string)
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}

function uriOf(segments: readonly string[]): string {
  return `skill://${segments.map(encodeURIComponent).join('/')}`
}
