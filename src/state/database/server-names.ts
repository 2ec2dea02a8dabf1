// Keeps apart the servers that share a database under the default prefix. The first to use it keeps its keys and topics
// as they are, which is how the first release stored them. Those of any other server start with that server's name.
// The first release kept no servers apart, so a record that it made may be anybody's, and every server still finds it.
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Hub } from '../hub.ts'
import { divided } from '../per-server.ts'
import type { SessionStore } from '../session-store.ts'
import { storedName } from './name.ts'
import { newRecord } from './record-store.ts'
import type { Records } from './storage.ts'

/** The record that holds the first server's name. */
const FIRST_SERVER = 'first-server'

export class ServerNames {
  readonly #records: Records
  /** The first server's name, as it is stored. */
  #first: Awaitable<string> | undefined

  constructor(records: Records) {
    this.#records = records
  }

  divideStore(store: SessionStore): SessionStore {
    return divided(store, (server) => ({
      create: (key, ...rest) => this.#as(server, key, (own) => store.create(own, ...rest)),
      get: (key) => this.#onRecord(server, key, (own) => store.get(own)),
      touch: (key, ttlMs) => this.#onRecord(server, key, (own) => store.touch(own, ttlMs)),
      compareAndSet: (key, ...rest) => this.#onRecord(server, key, (own) => store.compareAndSet(own, ...rest)),
      delete: (key) => this.#onRecord(server, key, (own) => store.delete(own)),
    }))
  }

  divideHub(hub: Hub): Hub {
    return divided(hub, (server) => ({
      publish: (topic, ...rest) => this.#as(server, topic, (own) => hub.publish(own, ...rest)),
      head: () => this.#as(server, '', () => hub.head()),
      read: (topic, ...rest) => this.#as(server, topic, (own) => hub.read(own, ...rest)),
      subscribe: (topic, listener) => this.#as(server, topic, (own) => hub.subscribe(own, listener)),
    }))
  }

  /** Resolves once no call is waiting to learn who the first server is. */
  async settled(): Promise<void> {
    await Promise.allSettled([this.#first])
  }

  /** Writes the first server's name again if the database has lost it, so that a worker which starts later agrees. */
  async restore(): Promise<void> {
    if (typeof this.#first === 'string') this.#first = await this.#claim(this.#first)
  }

  /** Runs `use` on this server's record. If that comes to nothing, it tries one that the first release made. */
  #onRecord<T>(server: string, key: string, use: (own: string) => Awaitable<T>): Awaitable<T> {
    const orOfFirstRelease = async (own: string): Promise<T> => {
      const result = await use(own)
      return !result && (await this.#records.isOfFirstRelease(storedName(key))) ? use(key) : result
    }
    return this.#as(server, key, (own) => (own === key ? use(key) : orOfFirstRelease(own)))
  }

  /** Runs `use` with a key or topic as this server stores it. Calls keep their order. */
  #as<T>(server: string, name: string, use: (own: string) => Awaitable<T>): Awaitable<T> {
    const stored = storedName(server)
    this.#first ??= this.#findFirst(stored)
    return andThen(this.#first, (first) => use(first === stored ? name : `server/${stored.length}/${stored}/${name}`))
  }

  #findFirst(candidate: string): Promise<string> {
    const finding = this.#claim(candidate)
    finding.then(
      (first) => (this.#first = first),
      () => (this.#first = undefined),
    )
    return finding
  }

  /** Makes this the first server unless there is one, and gives the first server's name. */
  async #claim(candidate: string): Promise<string> {
    await this.#records.create(newRecord(FIRST_SERVER, candidate, Number.POSITIVE_INFINITY, 'durable'), '')
    const found = await this.#records.get(FIRST_SERVER)
    return found ? JSON.parse(found.json) : candidate
  }
}
