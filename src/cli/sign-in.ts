import type { TokenStore } from '../auth/index.ts'
import { fileTokenStore } from '../auth/local/file-token-store.ts'
import type { ClientAuth } from '../index.ts'
import type { ConnectOptions } from './command.ts'
import { Exit, Failure, usage } from './failure.ts'
import { urlOf, withUsualPath } from './target.ts'
import { isInteractive } from './terminal/status.ts'

const ADVICE = 'Sign in by running the command in a terminal, or send a token with --header "Authorization: Bearer …".'

/**
 * Uses and renews the kept sign-in. A new one needs a person: at a terminal, behind the program in `BROWSER`, or at
 * the host that the command serves.
 */
export function signIn(options: ConnectOptions, isServed: boolean): ClientAuth {
  const { clientId, issuer } = options
  if (issuer !== undefined && !URL.canParse(issuer)) throw usage('--issuer takes a URL, with its https://.')
  const store = onePerServer(fileTokenStore(), clientId)
  // OAuth is half of the files that a command loads, so it waits for a server that has a kept sign-in or asks for one.
  let loading: Promise<ClientAuth> | undefined
  const load = (): Promise<ClientAuth> => (loading ??= oauthFor(options, store, isServed))
  const withoutSignIn = new Set<string>()
  return {
    async headers(request) {
      const { origin, pathname, search } = request.endpoint
      const server = origin + pathname + search
      if (loading || (!withoutSignIn.has(server) && (await store.get(server)))) return (await load()).headers(request)
      withoutSignIn.add(server)
      return {}
    },
    challenged: async (failure) => (await load()).challenged(failure),
  }
}

async function oauthFor(
  { clientId, issuer }: ConnectOptions,
  store: TokenStore,
  isServed: boolean,
): Promise<ClientAuth> {
  const { OAuthError, oauth } = await import('../auth/index.ts')
  const refuse = (): never => {
    throw new Failure(Exit.unauthorized, `The server needs a sign-in. ${ADVICE}`)
  }
  const openBrowser = isInteractive || isServed || process.env.BROWSER ? undefined : refuse
  const auth = oauth({ clientId, issuer, clientName: 'Pipit command', store, openBrowser })
  const explain = (error: unknown): never => {
    if (!(error instanceof OAuthError)) throw error
    throw new Failure(Exit.unauthorized, `Cannot sign in: ${error.message} See --header, --client-id and --issuer.`)
  }
  return {
    headers: (request) => Promise.resolve(auth.headers(request)).catch(explain),
    challenged: (failure) => auth.challenged(failure).catch(explain),
  }
}

/** A key is the server's URL and then the client id. Logout knows only the URL, so a sign-in is kept under that alone. */
function onePerServer(store: TokenStore, clientId: string | undefined): TokenStore {
  const serverOf = (key: string): string => key.split(' ', 1)[0] as string
  return {
    async get(key) {
      const kept = await store.get(serverOf(key))
      return !clientId || kept?.client.clientId === clientId ? kept : undefined
    },
    set: (key, authorization) => store.set(serverOf(key), authorization),
    lock: (key, work, signal) => store.lock?.(serverOf(key), work, signal) ?? work(),
  }
}

export async function logout(given: string): Promise<void> {
  const { oauth } = await import('../auth/index.ts')
  const url = urlOf(given)
  const auth = oauth({ store: fileTokenStore() })
  for (const server of [url, withUsualPath(url)]) if (server) await auth.forget(server)
}
