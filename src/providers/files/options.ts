import { statSync } from 'node:fs'
import { checkOptions, type OptionNames } from '../../index.ts'

/** The options of `files`. */
export interface FilesOptions {
  /** What goes before each file's path to make its URI, such as `docs://handbook/`. */
  uri: string
  /** The name of the folder's template. Default: `files`. */
  name?: string | undefined
  /** The description of the folder's template. */
  description?: string | undefined
  /** Gets a file's path, such as `people/holidays.md`. What it leaves out is not listed, completed, read or watched. */
  filter?: ((path: string) => boolean) | undefined
  /** The largest file that is read. Default: 8 MiB. */
  maxBytes?: number | undefined
  /** The most files that are listed, those nearest the root first. All are completed and read. Default: 10,000. */
  maxListed?: number | undefined
}

const OPTIONS: OptionNames<FilesOptions> = {
  uri: true,
  name: true,
  description: true,
  filter: true,
  maxBytes: true,
  maxListed: true,
}
const BASE_URI = /^[a-z][a-z\d+.-]*:\/\/[^\s{}?#]*$/i

export function checkFilesOptions(root: string | URL, options: FilesOptions | undefined): void {
  checkOptions('files()', options, OPTIONS)
  if (typeof options?.uri !== 'string' || !BASE_URI.test(options.uri)) {
    throw new TypeError(
      'files(): "uri" must be the start of a URI, with no query or variable, such as "docs://handbook/".',
    )
  }
  if (options.filter !== undefined && typeof options.filter !== 'function') {
    throw new TypeError('files(): "filter" must be a function of a path.')
  }
  for (const limit of ['maxBytes', 'maxListed'] as const) {
    const value = options[limit] ?? 0
    if (typeof value !== 'number' || !(value >= 0)) throw new TypeError(`files(): "${limit}" must be zero or more.`)
  }
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new TypeError(`files(): ${root} is not a folder.`)
  }
}
