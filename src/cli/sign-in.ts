import type { ClientAuth } from '../index.ts'
import { Exit, Failure } from './failure.ts'
import { urlOf } from './target.ts'
import { isInteractive } from './terminal/status.ts'

const ADVICE = 'Sign in by running the command in a terminal, or send a token with --header "Authorization: Bearer …".'

/** Uses and renews the kept sign-in. A new one needs a person: at a terminal, or behind the program in `BROWSER`. */
export async function signIn(clientId: string | undefined): Promise<ClientAuth> {
  const { fileTokenStore, OAuthError, oauth } = await import('../auth/index.ts')
  const refuse = (): never => {
    throw new Failure(Exit.unauthorized, `The server needs a sign-in. ${ADVICE}`)
  }
  const openBrowser = isInteractive || process.env.BROWSER ? undefined : refuse
  const auth = oauth({ clientId, clientName: 'Pipit command', store: fileTokenStore(), openBrowser })
  const explain = (error: unknown): never => {
    if (!(error instanceof OAuthError)) throw error
    throw new Failure(Exit.unauthorized, `Cannot sign in: ${error.message} See --header and --client-id.`)
  }
  return {
    headers: (request) => Promise.resolve(auth.headers(request)).catch(explain),
    challenged: (failure) => auth.challenged(failure).catch(explain),
  }
}

export async function logout(given: string): Promise<void> {
  const { fileTokenStore, oauth } = await import('../auth/index.ts')
  const url = urlOf(given)
  const auth = oauth({ store: fileTokenStore() })
  await auth.forget(url)
  if (url.pathname === '/') await auth.forget(new URL('/mcp', url))
}
