import type { Dirent } from 'node:fs'
import { basename, join } from 'node:path'
import type { Matches } from '../../completion/entries.ts'
import { fold } from '../../completion/fold.ts'
import { MAX_COMPLETION_VALUES } from '../../protocol/types.ts'
import { inBatches, isHidden, openRoot, resolveInside, type Target, versionOf, visibleEntries } from './disk.ts'

/** A folder with this many entries is remembered until it changes, and so many such folders are. */
const LARGE_FOLDER = 500
const REMEMBERED_FOLDERS = 8

interface Named {
  readonly entry: Dirent
  /** Its folded name. */
  readonly key: string
}

/** A folder's visible entries, sorted by key. */
interface Listing {
  readonly version: string | undefined
  readonly all: readonly Named[]
  readonly links: readonly Named[]
}

/** Completes the paths under `root` one folder at a time, as a shell does. */
export function completeByFolder(root: string): (typed: string) => Promise<Matches<string>> {
  const remembered = new Map<string, Listing>()

  async function list(folder: string): Promise<Listing> {
    const version = await versionOf(folder)
    const known = remembered.get(folder)
    const listing = version !== undefined && known?.version === version ? known : await readListing(folder, version)
    remembered.delete(folder)
    if (listing.all.length >= LARGE_FOLDER) remembered.set(folder, listing)
    const [oldest] = remembered.keys()
    if (remembered.size > REMEMBERED_FOLDERS) remembered.delete(oldest as string)
    return listing
  }

  /** Finds the subfolder named `step`, or failing that the first whose name is the same once folded. */
  async function enter(top: string, folder: string, step: string): Promise<{ name: string; real: string } | undefined> {
    if (!isHidden(step) && basename(step) === step && !step.includes('\0')) {
      const target = await resolveInside(top, join(folder, step))
      if (target?.isFolder) return { name: step, real: target.real }
    }
    const needle = fold(step)
    for (const { entry, key } of startingWith((await list(folder)).all, needle)) {
      if (key !== needle) break
      const target = await resolveInside(top, join(folder, entry.name))
      if (target?.isFolder) return { name: entry.name, real: target.real }
    }
    return undefined
  }

  return async (typed) => {
    const top = await openRoot(root)
    const steps = typed.split('/')
    const needle = fold(steps.pop() ?? '')
    if (steps[0]?.trim() === '') return { values: [], total: 0, hasMore: false }

    let folder = top
    let shown = ''
    for (const step of steps) {
      if (step === '' || step === '.') continue
      const entered = await enter(top, folder, step)
      if (!entered) return { values: [], total: 0, hasMore: false }
      folder = entered.real
      shown += `${entered.name}/`
    }
    const { names, total } = await namesIn(top, folder, await list(folder), needle)
    return { values: names.map((name) => shown + name), total, hasMore: total > names.length }
  }
}

async function readListing(folder: string, version: string | undefined): Promise<Listing> {
  const all = (await visibleEntries(folder))
    .map((entry) => ({ entry, key: fold(entry.name) }))
    .sort((one, other) => compare(one.key, other.key) || compare(one.entry.name, other.entry.name))
  return { version, all, links: all.filter(({ entry }) => entry.isSymbolicLink()) }
}

/** The first names that start with `needle`, and how many do. A symlink counts only if it leads to a visible place. */
async function namesIn(top: string, folder: string, { all, links }: Listing, needle: string) {
  const targets = new Map<Dirent, Target | undefined>()
  await inBatches(startingWith(links, needle), async ({ entry }) => {
    targets.set(entry, await resolveInside(top, join(folder, entry.name)))
  })
  const refused = [...targets.values()].filter((target) => !target).length
  const matches = startingWith(all, needle)
  const names = matches
    .slice(0, MAX_COMPLETION_VALUES + refused)
    .filter(({ entry }) => !entry.isSymbolicLink() || targets.get(entry))
    .map(({ entry }) => (entry.isDirectory() || targets.get(entry)?.isFolder ? `${entry.name}/` : entry.name))
  return { names: names.slice(0, MAX_COMPLETION_VALUES), total: matches.length - refused }
}

/** An exact match comes first. */
function startingWith(sorted: readonly Named[], needle: string): Named[] {
  const from = countWhile(sorted, (key) => key < needle)
  const to = countWhile(sorted, (key) => key < needle || key.startsWith(needle))
  return sorted.slice(from, to)
}

/** A binary search for the first key that fails a test. */
function countWhile(sorted: readonly Named[], holds: (key: string) => boolean): number {
  let [low, high] = [0, sorted.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (holds((sorted[middle] as Named).key)) low = middle + 1
    else high = middle
  }
  return low
}

function compare(one: string, other: string): number {
  return one < other ? -1 : Number(one > other)
}
