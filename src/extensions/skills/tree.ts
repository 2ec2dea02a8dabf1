// The files that may be served from a folder. It is read at start-up, where synchronous calls are several times faster.
import { type Dirent, readdirSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { resolveInside } from '../../node/index.ts'

export interface Entry {
  readonly name: string
  /** As the author knows it, for errors. */
  readonly path: string
  /** Absent for a link that leads out of the folder, to a dotfile or nowhere. */
  readonly real: string | undefined
  /** Absent for anything but a directory. */
  readonly children?: readonly Entry[]
}

/** Leaves out dotfiles, and links to a directory that holds them. A directory that cannot be read is reported, and empty. */
export async function readTree(root: string, report: (problem: Error) => void): Promise<Entry> {
  const top = await realpath(join(root, '/')).catch((cause) => {
    throw new Error(`skills() cannot open the folder ${root}; check that it exists and may be read.`, { cause })
  })

  function namesIn(path: string, real: string): Dirent[] {
    try {
      return readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
    } catch (cause) {
      report(new Error(`${path}: the folder is left out. ${(cause as Error).message}`, { cause }))
      return []
    }
  }

  /** `above` holds the real paths that lead to the directory. */
  async function visit(path: string, real: string, above: readonly string[]): Promise<Entry> {
    const children: Entry[] = []
    const trail = [...above, real]
    for (const entry of namesIn(path, real)) {
      const { name } = entry
      if (name.startsWith('.')) continue
      const own = join(real, name)
      const target = entry.isFile() ? { real: own, isFolder: false } : await resolveInside(top, own)
      if (!target?.isFolder) children.push({ name, path: join(path, name), real: target?.real })
      else if (!trail.includes(target.real)) children.push(await visit(join(path, name), target.real, trail))
    }
    return { name: basename(path), path, real, children }
  }

  return visit(root, top, [])
}

/** Everything under a directory that is not itself one. */
export function leavesOf(entry: Entry): Entry[] {
  return entry.children?.flatMap(leavesOf) ?? [entry]
}
