import type { SessionStore } from '../../state/session-store.ts'
import { type LoginOptions, lifetimesOf } from '../options.ts'
import { isRecordId, onBehalfOf, Records } from '../records.ts'
import { Refusal } from '../refusal.ts'
import { hashOf } from '../secrets.ts'
import type { OAuthClient } from './client.ts'
import { type ClientDocuments, isDocumentUrl } from './documents.ts'

/** How long a registration lasts if nobody signs in with it. */
const UNUSED_MS = 86_400_000
/** How long it outlasts its last sign-in or refresh. Hosts do not notice that a registration is gone. */
const USED_MS = 365 * 86_400_000

/** Knows every client: those of the author, those with a metadata document, and those that registered themselves. */
export class ClientDirectory {
  readonly #options: LoginOptions
  readonly #documents: ClientDocuments | undefined
  readonly #unused: Records<OAuthClient>
  readonly #used: Records<OAuthClient>

  constructor(store: SessionStore, options: LoginOptions, documents: ClientDocuments | undefined) {
    this.#options = options
    this.#documents = documents
    this.#unused = new Records(store, 'registration')
    this.#used = new Records(store, 'client')
  }

  async find(id: string): Promise<OAuthClient> {
    const own = this.#options.clients?.find(({ clientId }) => clientId === id)
    if (own) {
      const secretHash = own.clientSecret && (await hashOf(own.clientSecret))
      return { id, name: own.name ?? id, source: 'author', redirectUris: own.redirectUris, secretHash }
    }
    if (this.#documents && isDocumentUrl(id)) return this.#documents.find(id)
    const mayBeRegistered = isRecordId(id) && this.#options.dynamicRegistration !== false
    const registered = mayBeRegistered && ((await this.#used.get(id)) ?? (await this.#unused.get(id)))
    if (registered) return registered
    throw new Refusal(
      'invalid_client',
      'This server does not know the application. Remove the server there, and add it again.',
    )
  }

  /** Throws unless the client is known and the secret, if it has one, is right. */
  async authenticate(id: string, secrets: readonly string[]): Promise<void> {
    const isOwn = this.#options.clients?.some(({ clientId }) => clientId === id)
    // Such a client has no secret, and a host that is slow to serve its document should not stop a refresh.
    if (!isOwn && this.#documents && isDocumentUrl(id)) return
    const { secretHash } = await this.find(id)
    if (secretHash && !(await Promise.all(secrets.map(hashOf))).includes(secretHash)) {
      throw new Refusal('invalid_client', 'The client secret is missing or wrong.')
    }
  }

  async register(client: OAuthClient, remoteAddress: string | undefined): Promise<void> {
    await this.#unused.create(client.id, client, UNUSED_MS, onBehalfOf(remoteAddress))
  }

  /** Somebody who is allowed in has signed in with this client. From now on no flood evicts its registration. */
  async keep(client: OAuthClient, subject: string): Promise<void> {
    if (client.source !== 'registration' || (await this.renew(client.id))) return
    await this.#used.create(client.id, client, this.#usedMs, {
      owner: `login:subject:${await hashOf(subject)}`,
      standing: 'durable',
    })
  }

  async renew(id: string): Promise<boolean> {
    return isRecordId(id) && this.#used.keep(id, this.#usedMs)
  }

  get #usedMs(): number {
    return Math.max(USED_MS, lifetimesOf(this.#options).refreshTokenMs)
  }
}
