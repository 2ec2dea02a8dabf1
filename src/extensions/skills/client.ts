import { posix } from 'node:path'
import { unescape as decoded } from 'node:querystring'
import { isDeepStrictEqual } from 'node:util'
import { allPages, type CallOptions, type Client, ClientError, type Fields } from '../../index.ts'
import { fieldsOf, partsOf } from './front-matter.ts'
import { digestOf, MANIFEST, type Skill } from './skill.ts'

/** A skill's file is not what its entry promised, and must not be used. If the skill has changed, get its entry anew. */
export class SkillMismatch extends Error {
  override readonly name: string = 'SkillMismatch'
}

/** The options for reading a skill from a server. */
export interface ReadSkillOptions extends CallOptions {
  /** Reads a skill whose server publishes no digests. Only its front matter can be verified. */
  allowDynamic?: boolean | undefined
}

/** One file of a skill, read and verified. */
export interface SkillContents {
  uri: string
  mimeType: string | undefined
  bytes: Uint8Array
  /** Present if the server sent it as text. */
  text: string | undefined
}

/** The entries of a server's skills. It reads none of their files. */
export async function listSkills<Server>(client: Client<Server>, options?: CallOptions): Promise<Skill[]> {
  const page = (params: Fields, using: CallOptions): Promise<Fields> =>
    (client as Client).request('skills/list', params, using)
  return ((await allPages('skills/list', 'skills', page, options)).skills as unknown[]).map(checkedEntry)
}

/** The entry of one skill, listed or not, by the URI of its SKILL.md. */
export async function getSkill<Server>(client: Client<Server>, uri: string, options?: CallOptions): Promise<Skill> {
  const skill = checkedEntry((await (client as Client).request('skills/get', { uri }, options)).skill)
  if (skill.uri === uri) return skill
  throw new ClientError('invalid-response', `The server answered for ${quote(skill.uri)} in place of ${quote(uri)}.`)
}

/** Reads one file of a skill, by its URI or its path in the skill, and verifies it against the entry. */
export async function readSkill<Server>(
  client: Client<Server>,
  skill: Skill,
  file: string = MANIFEST,
  { allowDynamic, ...options }: ReadSkillOptions = {},
): Promise<SkillContents> {
  const { resources } = skill
  const root = rootOf(skill)
  const path = posix.normalize(file.startsWith(root) ? decoded(file.slice(root.length)) : file)
  if (/^(\/|\.\.(\/|$))/.test(path)) throw mismatch(file, 'lies outside the skill')
  if (resources === 'dynamic' && !allowDynamic) throw mismatch(skill.uri, 'has no digests. Set allowDynamic to read it')
  // Servers differ in what they escape, so the path is compared and the server's own URI is used.
  const promised =
    resources === 'dynamic' ? undefined : resources.find(({ uri }) => decoded(uri.slice(root.length)) === path)
  if (!promised && resources !== 'dynamic') throw mismatch(file, "is not among the skill's files")
  const uri = promised?.uri ?? root + path.split('/').map(encodeURIComponent).join('/')

  const { contents } = await client.readResource(uri, { cache: false, ...options })
  const { text, blob, mimeType } = (contents.find((part) => part.uri === uri) ?? {}) as Record<
    string,
    string | undefined
  >
  const isText = typeof text === 'string'
  if (!isText && typeof blob !== 'string') throw mismatch(uri, 'came with no contents')
  const bytes = isText ? Buffer.from(text) : Buffer.from(blob as string, 'base64')
  if (promised && bytes.length !== promised.size) throw mismatch(uri, 'does not have the size in its entry')
  if (promised && digestOf(bytes) !== promised.digest) throw mismatch(uri, 'does not have the digest in its entry')
  if (path === MANIFEST) await verifyFrontMatter(skill, bytes.toString())
  return { uri, mimeType, bytes, text: isText ? text : undefined }
}

async function verifyFrontMatter({ uri, frontmatter }: Skill, text: string): Promise<void> {
  let actual: Fields
  try {
    actual = await fieldsOf(partsOf(text).yaml)
  } catch (cause) {
    throw new SkillMismatch(`${quote(uri)}: ${(cause as Error).message}`, { cause })
  }
  if (!isDeepStrictEqual(actual, frontmatter)) throw mismatch(uri, 'does not have the front matter in its entry')
}

/** An entry that named another's files, or passed under another's name, would defeat verifying against it. */
function checkedEntry(entry: unknown): Skill {
  const skill = (entry ?? {}) as Skill
  const { uri, frontmatter, resources } = skill
  const invalid = (problem: string): Error =>
    new ClientError('invalid-response', `The entry of the skill ${quote(String(uri))} ${problem}.`)
  if (typeof frontmatter?.name !== 'string' || typeof frontmatter.description !== 'string') {
    throw invalid('needs "frontmatter" with a "name" and a "description"')
  }
  if (typeof uri !== 'string' || !decoded(uri).endsWith(`/${frontmatter.name}/${MANIFEST}`)) {
    throw invalid(`needs a "uri" that ends in its name and ${MANIFEST}`)
  }
  if (resources === 'dynamic') return skill
  const root = rootOf(skill)
  const isOwn = (file: Fields | undefined): boolean =>
    typeof file?.uri === 'string' &&
    file.uri.startsWith(root) &&
    !decoded(file.uri).split('/').includes('..') &&
    typeof file.digest === 'string' &&
    typeof file.size === 'number'
  if (Array.isArray(resources) && (resources as unknown as Fields[]).every(isOwn)) return skill
  throw invalid('needs "resources": its own files, each with a "uri", a "digest" and a "size"')
}

function rootOf({ uri }: Skill): string {
  return uri.slice(0, uri.lastIndexOf('/') + 1)
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, 200))
}

function mismatch(what: string, problem: string): SkillMismatch {
  return new SkillMismatch(`${quote(what)} ${problem}.`)
}
