import type { AuthFailure, AuthRequest } from '../../client/client-auth.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { newDpopKey } from '../dpop.ts'
import { sameIssuer } from '../issuer-metadata.ts'
import type { Network } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { covers, parseScopes } from '../scopes.ts'
import { postGrant, tokensIn } from '../token-endpoint.ts'
import { abortable } from './abortable.ts'
import type { Challenge } from './challenge.ts'
import { type Discovered, discover } from './discovery.ts'
import type { ClientFetch, OAuthOptions } from './options.ts'
import { networkFrom } from './reach.ts'
import { refresh, withoutRegistration } from './refresh.ts'
import { configuredClient, noClient } from './registration.ts'
import { type Granted, type SignInRequest, signIn } from './sign-in.ts'
import { type Authorization, keyFor, type TokenStore } from './token-store.ts'

/** A request that has been refused more often than this causes no further authorization. */
const MAX_AUTHORIZATIONS = 3
/** A token this young that is refused on a retry was refused for what it is, not for its age. */
const JUST_OBTAINED = 30_000

/** What the accounts of one `oauth()` share. */
export interface Settings {
  options: OAuthOptions
  store: TokenStore
  /** The one issuer that may be shown a configured `clientId` and its secret. */
  boundIssuer: string | undefined
}

/** Holds the client's tokens for one MCP server, and lets one caller at a time renew them. */
export class Account {
  readonly #endpoint: URL
  readonly #settings: Settings
  /** The key in the token store, once it has been looked for. */
  #key: string | undefined
  #loaded = false
  #saved: Authorization | undefined
  #obtained: { by: 'grant' | 'refresh'; accessToken: string; at: number } | undefined
  #running: { purpose: string; done: Promise<unknown>; signal: AbortSignal | undefined } | undefined

  constructor(endpoint: URL, settings: Settings) {
    this.#endpoint = endpoint
    this.#settings = settings
  }

  /** The authorization to send, refreshed first if it is about to expire. */
  current(request: AuthRequest): Awaitable<Authorization | undefined> {
    return this.#loaded && !isDue(this.#saved) ? this.#saved : this.#makeCurrent(request)
  }

  /** Does what a 401 or an `insufficient_scope` calls for, and says whether the request is worth sending again. */
  recover(failure: AuthFailure, challenge: Challenge): Promise<boolean> {
    return this.#exclusively(`${failure.status} ${challenge.scope}`, failure.signal, () =>
      this.#recover(failure, challenge),
    )
  }

  forget(): Promise<void> {
    return this.#exclusively('forget', undefined, () => this.#save(undefined))
  }

  async #makeCurrent(request: AuthRequest): Promise<Authorization | undefined> {
    if (!this.#loaded) {
      const saved = await this.#settings.store.get(await this.#findKey())
      if (!this.#loaded) this.#saved = saved
      this.#loaded = true
    }
    // A sign-in for more scopes may take minutes, and the token may still be good.
    if (!isDue(this.#saved) || (this.#running && this.#running.purpose !== 'refresh')) return this.#saved
    try {
      await this.#exclusively('refresh', request.signal, async () => {
        if (isDue(this.#saved)) await this.#refresh(this.#network(request), this.#saved as Authorization)
      })
    } catch (error) {
      if (!(error instanceof OAuthError)) throw error
      // The token has a little life left. Once the server refuses it, the refresh is tried again and its error shown.
      this.#saved &&= { ...this.#saved, renewAt: undefined }
    }
    return this.#saved
  }

  async #recover(failure: AuthFailure, challenge: Challenge): Promise<boolean> {
    const { status, sent, attempt, signal, background } = failure
    const { options } = this.#settings
    const saved = this.#saved
    const needed = parseScopes(challenge.scope)
    const stepUp = status === 403
    const askedBefore = saved !== undefined && covers(saved.requestedScopes, needed)
    const replaced = saved !== undefined && sent.authorization !== `${saved.scheme} ${saved.accessToken}`
    if (replaced && (askedBefore || !stepUp)) return true
    // A scope that the user withheld is asked for again by a later call, but not by this one.
    if (stepUp && askedBefore && (attempt > 1 || covers(saved.grantedScopes, needed))) return false

    const network = this.#network(failure)
    // Everything but a token request ends with the call that it is for.
    const cancellable = { ...network, signal }
    const resourceMetadata = challenge.resource_metadata ?? saved?.resourceMetadata
    const discovered = await discover(cancellable, this.#endpoint, {
      resourceMetadata,
      namedIssuer: options.issuer,
      preferredIssuer: this.#settings.boundIssuer ?? saved?.issuer,
      resource: saved?.resource,
    })
    const { server, resource } = discovered
    this.#bind(server.issuer)
    const tokenEndpoint = network.vet(server.token_endpoint, 'The token endpoint').href
    const previous = saved && sameIssuer(saved.issuer, server.issuer) && saved.resource === resource ? saved : undefined

    if (previous && !stepUp) {
      const tried = attempt > 1 ? this.#justObtained(previous) : undefined
      if (tried === 'grant' && askedBefore) return false
      if (!tried && (await this.#refresh(network, { ...previous, tokenEndpoint }))) return true
    }
    if (attempt > MAX_AUTHORIZATIONS || (background && !options.grant)) return false

    const named = needed.length > 0 ? needed : discovered.scopesSupported
    // A client that named no scopes got the issuer's default ones, and would lose them by naming others.
    const held =
      previous?.requestedScopes.length === 0 && named.length > 0 ? previous.grantedScopes : previous?.requestedScopes
    const scopes = [...new Set([...(held ?? []), ...parseScopes(options.scopes), ...named])]
    const registered = previous && this.#saved?.client
    const { client, parameters } = await this.#grant({ network: cancellable, discovered, scopes, registered }, failure)
    const dpopKey = wantsDpop(options, discovered, challenge) || previous?.dpopKey ? await newDpopKey() : undefined
    const endpoint = { issuer: server.issuer, tokenEndpoint, client, dpopKey }
    const indicator = options.sendResource === false ? undefined : resource
    const response = await postGrant(network, endpoint, options, { ...parameters, resource: indicator })
    const tokens = tokensIn(response, { grantedScopes: scopes, dpopKey })
    this.#obtained = { by: 'grant', accessToken: tokens.accessToken, at: Date.now() }
    await this.#save({ ...endpoint, ...tokens, resource, resourceMetadata, requestedScopes: scopes })
    return true
  }

  /** How this process came by the token, if it did so a moment ago. */
  #justObtained({ accessToken }: Authorization): 'grant' | 'refresh' | undefined {
    const last = this.#obtained
    return last?.accessToken === accessToken && Date.now() - last.at < JUST_OBTAINED ? last.by : undefined
  }

  async #grant(request: SignInRequest, { fetch, usesDefaultFetch }: ClientFetch): Promise<Granted> {
    const { options } = this.#settings
    const { discovered, scopes } = request
    if (!options.grant) {
      // A server that has forgotten a client tells only the browser. Should this sign-in never finish, the next registers anew.
      if (this.#saved && request.registered?.redirectUri) await this.#save(withoutRegistration(this.#saved))
      return signIn(options, request)
    }
    const { server, resource } = discovered
    const client = configuredClient(server, options)
    if (!client) throw noClient(server)
    const parameters = await options.grant({ issuer: server.issuer, resource, scopes, fetch, usesDefaultFetch })
    return { client, parameters: { scope: scopes.join(' '), ...parameters } }
  }

  /** False if a sign-in is needed. The access token stays, so that the server asks for one. */
  async #refresh(network: Network, saved: Authorization): Promise<boolean> {
    if (!saved.refreshToken) return false
    const { authorization, outcome } = await refresh(network, saved, this.#settings.options)
    if (outcome === 'renewed')
      this.#obtained = { by: 'refresh', accessToken: authorization.accessToken, at: Date.now() }
    // After a failure, the next try comes once the server refuses the token, and not before each request.
    await this.#save(outcome === 'sign in' ? { ...authorization, renewAt: undefined } : authorization)
    if (outcome instanceof OAuthError) throw outcome
    return outcome === 'renewed'
  }

  /** An MCP server that names another issuer must not get a configured secret or assertion sent there. */
  #bind(issuer: string): void {
    const settings = this.#settings
    if (settings.options.clientId) settings.boundIssuer ??= this.#saved?.issuer ?? issuer
    if (!settings.boundIssuer || sameIssuer(settings.boundIssuer, issuer)) return
    throw new OAuthError(
      'issuer_mismatch',
      `${this.#endpoint.host} names ${issuer} as its authorization server, but this client belongs to ${settings.boundIssuer}. If it has moved, set \`issuer\` and use credentials from there.`,
    )
  }

  #network(request: AuthRequest): Network {
    return networkFrom(this.#endpoint, request, this.#settings.options)
  }

  async #save(authorization: Authorization | undefined): Promise<void> {
    this.#saved = authorization
    await this.#settings.store.set(await this.#findKey(), authorization)
  }

  async #findKey(): Promise<string> {
    const key = this.#key ?? (await keyFor(this.#endpoint, this.#settings.options, this.#settings.store))
    this.#key ??= key
    return this.#key
  }

  /**
   * Runs `work` on what the store holds now, alone among calls and processes. Those who wait for the same purpose
   * share a failure, so that one refusal does not open five browser windows. A caller who gives up does not stop a
   * token request, whose answer may hold the only refresh token that is left.
   */
  async #exclusively<T>(purpose: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    const key = await this.#findKey()
    for (let ahead = this.#running; ahead; ahead = this.#running) {
      const { purpose: theirs, signal: theirSignal } = ahead
      await abortable(ahead.done, signal).catch((error) => {
        if (signal?.aborted || (theirs === purpose && !theirSignal?.aborted)) throw error
      })
    }
    const { store } = this.#settings
    const run = async (): Promise<T> => {
      this.#saved = await store.get(key)
      this.#loaded = true
      return work()
    }
    const done = (store.lock ? store.lock(key, run, signal) : run()).finally(() => {
      this.#running = undefined
    })
    this.#running = { purpose, done, signal }
    return abortable(done, signal)
  }
}

function isDue(saved: Authorization | undefined): boolean {
  return saved?.refreshToken !== undefined && saved.renewAt !== undefined && saved.renewAt <= Date.now()
}

function wantsDpop(options: OAuthOptions, discovered: Discovered, challenge: Challenge): boolean {
  return options.dpop ?? (discovered.dpopRequired || challenge.dpopOnly)
}
