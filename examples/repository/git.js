// Reads a git checkout. No shell is involved, and a caller's text only ever follows `--end-of-options` or `--`.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { ToolError } from 'pipit-mcp'

const GIT_REFUSED = 128
const MOST_COMMITS = 200_000
const LISTING_BYTES = 256 * 2 ** 20
const RESULT_BYTES = 2 ** 20
/** A checkout's own settings can name programs for git to run on a diff. */
const PLAIN_DIFF = ['--no-color', '--no-ext-diff', '--no-textconv']
const LOG = ['--no-color', '--no-show-signature', '--date=short']

export function checkout(folder) {
  async function run(args, { signal, maxBuffer = RESULT_BYTES } = {}) {
    // Without `--literal-pathspecs`, a file named `*.md` or `:x` would be read as a pattern.
    const all = [
      '-C',
      folder,
      '--literal-pathspecs',
      '-c',
      'core.quotePath=false',
      '-c',
      'core.fsmonitor=false',
      ...args,
    ]
    try {
      return (await promisify(execFile)('git', all, { signal, maxBuffer, encoding: 'buffer' })).stdout
    } catch (error) {
      if (error.code !== 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw error
      throw new ToolError(`The answer is larger than ${maxBuffer / 2 ** 20} MiB. Ask about less, such as one file.`)
    }
  }

  const text = async (args, options) => String(await run(args, options))

  /** The records of a listing, each split into its fields. */
  async function records(args, end) {
    const listing = await text(args, { maxBuffer: LISTING_BYTES })
    return listing.split(end).flatMap((record) => (record ? [record.split('\n')] : []))
  }

  /** A completion's other arguments are unchecked, so `revision` may be any text. One that git does not know lists nothing. */
  async function listingFor(command, revision) {
    if (revision.length > 1024 || revision.includes('\0')) return []
    const listing = await text([...command, '--end-of-options', `${revision}^{commit}`], {
      maxBuffer: LISTING_BYTES,
    }).catch((error) => {
      if (error.code !== GIT_REFUSED) throw error
      return ''
    })
    return listing.split('\0').filter(Boolean)
  }

  return {
    /** The top folder of the checkout. It throws if `folder` is in none. */
    root: async () => (await text(['rev-parse', '--show-toplevel'])).replace(/\n$/, ''),

    /** Local and remote branches, the most recently changed first. */
    async branches() {
      const format = '--format=%(symref)%0a%(refname:short)%0a%(subject)%00'
      const refs = await records(
        ['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes'],
        '\0\n',
      )
      return refs.filter(([isAlias]) => !isAlias).map(([, value, description]) => ({ value, description }))
    },

    /** The commits of every branch, newest first. */
    async commits() {
      const format = ['-z', '--abbrev=12', '--format=%h%n%H%n%s%n%an, %ad']
      const commits = await records(['log', ...LOG, ...format, `-${MOST_COMMITS}`, '--all'], '\0')
      return commits.map(([value, hash, title, description]) => ({ value, title, description, aliases: [hash] }))
    },

    /** The paths of the files in a branch. */
    async files(branch) {
      const entries = await listingFor(['ls-tree', '-r', '-z'], branch)
      return entries.flatMap((entry) => /^\d+ blob \w+\t(.*)$/s.exec(entry)?.[1] ?? [])
    },

    /** The paths of the files that a commit changed. */
    changedFiles: (commit) =>
      listingFor(['diff-tree', '-r', '-z', '-m', '--root', '--no-commit-id', '--name-only'], commit),

    file: (revision, path, options) => run(['cat-file', 'blob', '--end-of-options', `${revision}:${path}`], options),

    show: (commit, paths, options) =>
      text(['show', ...LOG, ...PLAIN_DIFF, '--stat', '--patch', '--end-of-options', commit, '--', ...paths], options),

    log: (revision, paths, count, options) =>
      text(
        [
          'log',
          ...LOG,
          '--format=%h %ad %an: %s',
          '--abbrev=12',
          `-${count}`,
          '--end-of-options',
          revision,
          '--',
          ...paths,
        ],
        options,
      ),

    diff: (base, branch, options) =>
      text(['diff', ...PLAIN_DIFF, '--end-of-options', `${base}...${branch}`, '--'], options),
  }
}
