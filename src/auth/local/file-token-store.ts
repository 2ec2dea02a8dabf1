import { writeIndentedJson } from '../../protocol/json.ts'
import type { Authorization, TokenStore } from '../client/token-store.ts'
import { parseObject } from '../network.ts'
import { withFileLock } from './file-lock.ts'
import { nodeModule } from './node-modules.ts'

/**
 * Keeps tokens in a JSON file that only its owner can read, and that any number of processes may share.
 * Default: `pipit-mcp/tokens.json` in `XDG_STATE_HOME`, or in `~/.local/state`.
 */
export function fileTokenStore(path?: string): TokenStore {
  let located: Promise<string> | undefined
  const file = (): Promise<string> => (located ??= locate(path))
  return {
    get: async (key) => (await read(await file())).get(key),

    async set(key, authorization) {
      const target = await file()
      await withFileLock(`${target}.lock`, async () => {
        const all = await read(target)
        if (authorization) all.set(key, authorization)
        else all.delete(key)
        await replace(target, `${writeIndentedJson(Object.fromEntries(all))}\n`)
      })
    },

    // One lock a server, so that a sign-in at one does not hold up a refresh at another.
    async lock(key, work, signal) {
      const { createHash } = await nodeModule('crypto')
      const name = createHash('sha256').update(key).digest('hex').slice(0, 16)
      return withFileLock(`${await file()}.${name}.lock`, work, signal)
    },
  }
}

async function locate(path: string | undefined): Promise<string> {
  const [{ homedir }, { resolve }, fs] = await Promise.all([
    nodeModule('os'),
    nodeModule('path'),
    nodeModule('fs/promises'),
  ])
  const file = path
    ? resolve(path.replace(/^~(?=[/\\])/, homedir))
    : resolve(process.env.XDG_STATE_HOME || resolve(homedir(), '.local/state'), 'pipit-mcp/tokens.json')
  // Everybody must lock the same name, and replacing a link would leave its target behind.
  return fs.realpath(file).catch(() => file)
}

async function read(file: string): Promise<Map<string, Authorization>> {
  const fs = await nodeModule('fs/promises')
  const text = await fs.readFile(file, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') return ''
    throw new Error(`Cannot read the token file ${file} (${cause.code}). Give fileTokenStore() a file of your own.`, {
      cause,
    })
  })
  const all = parseObject(text.trim() || '{}') as Record<string, Authorization> | undefined
  if (!all || Object.values(all).some((entry) => typeof entry?.accessToken !== 'string')) {
    throw new Error(
      `${file} is damaged, or is not a token file. It was left as it is: move it away, and sign in again.`,
    )
  }
  return new Map(Object.entries(all))
}

/** A reader, or a crash, sees the old contents or the new. */
async function replace(file: string, text: string): Promise<void> {
  const fs = await nodeModule('fs/promises')
  const draft = `${file}.${crypto.randomUUID()}.tmp`
  try {
    await fs.writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true })
    await fs.rename(draft, file)
  } finally {
    await fs.rm(draft, { force: true })
  }
}
