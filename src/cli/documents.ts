// The registries that the command makes of files which describe servers.
import { type Connectable, Registry, type Servable } from '../index.ts'
import type { ConnectOptions } from './command.ts'
import { usage } from './failure.ts'
import { signIn } from './sign-in.ts'
import { type DocumentTarget, headersOf, refuseApiFlags, urlOf } from './target.ts'
import { manyLines } from './terminal/printable.ts'
import { note, noteError } from './terminal/status.ts'

/** A command that runs once has no later list to make up for a server that was slow to start. */
const PATIENT_MS = 60_000

/** `isServed` is false for a registry that only this command's own client will use. */
export async function registryIn(
  { kind, file }: DocumentTarget,
  options: ConnectOptions,
  isServed: boolean,
): Promise<Connectable & Servable> {
  if (kind === 'openapi') return registryOfApi(file, options)
  refuseApiFlags({ kind, file }, options)
  if (options.header) throw usage('--header is for a URL. In a config file, each server has "headers" of its own.')
  const auth = signIn(options, isServed)
  const { gateway } = await import('../providers/proxy/index.ts')
  const timeoutMs = options.timeout && options.timeout * 1000
  const prefixes: string[] = []
  const hasItem = (prefix: string): boolean => options.item?.startsWith(`${prefix}_`) === true
  return gateway(file, {
    share: options.share,
    timeoutMs,
    listTimeoutMs: isServed ? undefined : (timeoutMs ?? PATIENT_MS),
    onError: noteError,
    stderr: (text) => note(manyLines(text)),
    server: ({ prefix, url, headers = {} }) => {
      prefixes.push(prefix)
      const hasToken = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')
      return {
        auth: url && !hasToken ? auth : undefined,
        protocolVersion: isServed ? options.protocol : undefined,
        // A hidden server is never started. For a name that is no server's, all are asked, to say what there is.
        visible: options.item ? () => hasItem(prefix) || !prefixes.some(hasItem) : undefined,
      }
    },
  }).catch((error) => {
    throw usage(error.message)
  })
}

async function registryOfApi(document: string, options: ConnectOptions): Promise<Registry> {
  const { openapi } = await import('../providers/openapi/index.ts')
  const credentials = (options.credential ?? []).map((pair) => {
    const [, name, secret] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
    if (!name) throw usage('--credential takes NAME=SECRET, where NAME is a security scheme or a parameter.')
    return [name, secret]
  })
  const api = await openapi(document, {
    baseUrl: options.baseUrl && urlOf(options.baseUrl),
    headers: headersOf(options.header),
    credentials: Object.fromEntries(credentials),
    timeoutMs: (options.timeout ?? 60) * 1000,
  }).catch((error) => {
    throw usage(error.message.replace('openapi(): ', '').replace('"baseUrl"', '--base-url'))
  })
  return new Registry(api.info.title ?? 'api', api.info.version ?? '0', { onError: noteError }).mount(api)
}
