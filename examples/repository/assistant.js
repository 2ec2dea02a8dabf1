import { isUtf8 } from 'node:buffer'
import { choices, Registry } from 'pipit-mcp'
import { suggestTool } from 'pipit-mcp/transforms'
import { z } from 'zod'
import { checkout } from './git.js'

/** A read-only server for the git checkout that `folder` lies in. */
export async function repositoryAssistant(folder) {
  const git = checkout(await checkout(folder).root())

  // Every source is strict, so a handler gets only names that git itself has listed.
  const options = { match: 'fuzzy', strict: true, ttl: 5000 }
  const branches = choices(git.branches, options)
  const commits = choices(git.commits, options)
  const filesOfBranch = choices(git.files, { ...options, key: (filled) => filled.branch ?? 'HEAD' })

  const branch = z.string().describe('A branch')
  const path = z.string().describe('The path of a file')
  const annotations = { readOnlyHint: true, openWorldHint: false }

  async function contentsOf({ branch = 'HEAD', path }, { signal }) {
    const bytes = await git.file(branch, path, { signal })
    return isUtf8(bytes) ? String(bytes) : bytes
  }

  return new Registry('repository', '1.0.0')
    .tool(
      'show_commit',
      {
        description: 'Show a commit, with its message and its changes.',
        input: z.object({
          commit: z.string().describe('A commit, found by its message or its hash'),
          paths: z.array(z.string()).default([]).describe('Show the changes to these files only'),
        }),
        complete: { commit: commits, paths: choices(git.changedFiles, { ...options, key: (filled) => filled.commit }) },
        annotations,
      },
      ({ commit, paths }, { signal }) => git.show(commit, paths, { signal }),
    )

    .tool(
      'history',
      {
        description: 'List the latest commits of a branch, or of one file in it.',
        input: z.object({
          branch: branch.optional(),
          path: path.optional(),
          count: z.int().min(1).max(500).default(20),
        }),
        complete: { branch: branches, path: filesOfBranch },
        annotations,
      },
      ({ branch = 'HEAD', path, count }, { signal }) => git.log(branch, path ? [path] : [], count, { signal }),
    )

    .tool(
      'read_file',
      {
        description: 'Read a text file as it is committed, by default on the current branch.',
        input: z.object({ branch: branch.optional(), path }),
        complete: { branch: branches, path: filesOfBranch },
        annotations,
      },
      async (args, ex) => {
        const contents = await contentsOf(args, ex)
        return typeof contents === 'string' ? contents : `${args.path} is a binary file of ${contents.length} bytes.`
      },
    )

    .resource(
      'git://branches/{branch}/{+path}',
      { name: 'file', description: 'A file in a branch.', complete: { branch: branches, path: filesOfBranch } },
      contentsOf,
    )

    .prompt(
      'review_branch',
      {
        description: 'Review what a branch adds to another.',
        input: z.object({ branch, base: branch.describe('The branch that it will be merged into') }),
        complete: { branch: branches, base: branches },
      },
      async ({ branch, base }, { signal }) =>
        `Review these changes, which ${branch} makes to ${base}.\n\n${await git.diff(base, branch, { signal })}`,
    )

    .transform(suggestTool())
}
