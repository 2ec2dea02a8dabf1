import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import {
  type Access,
  type CacheOptions,
  checkOptions,
  Extension,
  NotFound,
  type OptionNames,
  ToolError,
} from '../../index.ts'
import { readFolder } from './folder.ts'
import { SKILLS } from './skill.ts'

/** Who may see and read the skills, and for how long clients may keep them. */
export interface SkillsOptions extends Access {
  cache?: CacheOptions | undefined
  /** Rejects if any skill needs mending or is left out, as a check before a release may want. Default: no. */
  strict?: boolean | undefined
}

const OPTIONS: OptionNames<SkillsOptions> = { visible: true, scopes: true, cache: true, strict: true }

/** Even with the most files that a skill may have, a page stays within a message's default limit. */
const PAGE = 100
const BY_URI = { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] }
const BY_PAGE = { type: 'object', properties: { cursor: { type: 'string' } } }

/**
 * Reads the skills under `root`, for `registry.extension`. Their files are resources to every client. It never leaves
 * `root` by a symlink, and omits dotfiles. A faulty skill is mended or left out, and reported to the registry's `onError`.
 *
 * @example
 * const registry = new Registry('support', '1.0').extension(await skills('./skills'))
 */
export async function skills(root: string | URL, options: SkillsOptions = {}): Promise<Extension> {
  checkOptions('skills()', options, OPTIONS)
  if (!(root instanceof URL) && (typeof root !== 'string' || root === '')) {
    throw new TypeError(`skills() needs a folder, as a path or a file URL, but got ${JSON.stringify(root)}.`)
  }
  const folder = await readFolder(resolve(root instanceof URL ? fileURLToPath(root) : root))
  const { skills, files, problems } = folder
  if (options.strict && problems.length > 0) {
    throw new AggregateError(problems, problems.map(({ message }) => message).join('\n'))
  }
  const directories = new Map(folder.directories)
  const places = new Map(skills.map(({ uri }, at) => [uri, at]))
  const { visible, scopes, cache = { ttlMs: 0 } } = options
  const shared = { visible, scopes, cache }

  const extension: Extension = new Extension(SKILLS, {
    settings: { directoryRead: true },
    setup({ report }) {
      for (const problem of problems) report(problem)
    },
  })
  extension
    .method('skills/list', { ...shared, params: BY_PAGE }, ({ cursor }) => {
      const start = cursor ? places.get(cursor) : 0
      if (start === undefined)
        throw new ToolError('The cursor is not one that this server gave out. List from the start.')
      return { skills: skills.slice(start, start + PAGE), nextCursor: skills[start + PAGE]?.uri }
    })
    .method('skills/get', { ...shared, params: BY_URI }, ({ uri }) => {
      const skill = skills[places.get(uri) ?? -1]
      if (!skill) throw new NotFound('No skill has that URI. Give the URI of its SKILL.md.')
      return { skill }
    })
    .method('resources/directory/read', { ...shared, params: BY_URI }, ({ uri }) => {
      const resources = directories.get(uri)
      if (!resources) throw new NotFound('No directory has that URI. Give it without a trailing slash.')
      return { resources }
    })
  for (const { resource, body } of files) {
    const { uri, ...described } = resource
    extension.resource(uri, { ...described, ...shared }, () => body)
  }
  return extension
}
