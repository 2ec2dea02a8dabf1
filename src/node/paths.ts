import type { Matches } from '../completion/entries.ts'
import { checkMatchMode, type Match } from '../completion/match-modes.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { completeByFolder } from './folders/by-folder.ts'
import { rootPath } from './folders/disk.ts'
import { folderTree } from './folders/folder-tree.ts'
import { quickOpen } from './folders/quick-open.ts'

/** The options of `paths`. */
export interface PathsOptions {
  /**
   * `'prefix'`, the default, completes one folder at a time. Any other mode of `choices` searches the paths of all the
   * files in the tree; `'fuzzy'` is an editor's quick-open.
   */
  match?: Match | undefined
}

const OPTIONS: OptionNames<PathsOptions> = { match: true }

/**
 * A completion source for the paths under `root`. It never leaves `root`, by `..` or by symlink, and omits dotfiles.
 *
 * @example
 * const file = paths('./src', { match: 'fuzzy' })
 * await file('sdk stdio') // { values: ['sdk/server/stdio.ts'], total: 1, hasMore: false }
 */
export function paths(root: string | URL, options: PathsOptions = {}): (typed: string) => Promise<Matches<string>> {
  const folder = rootPath('paths()', root)
  checkOptions('paths()', options, OPTIONS)
  const { match = 'prefix' } = options
  checkMatchMode('paths()', match)
  return match === 'prefix' ? completeByFolder(folder) : quickOpen(folderTree(folder), match)
}
