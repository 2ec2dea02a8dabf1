import type { Client } from '../../../index.ts'
import type { UpstreamState } from '../../../providers/proxy/index.ts'
import { pause } from '../../../runtime/timers.ts'
import { Cell } from './cell.ts'

/** In a request for resources, asks each proxy for its state in their place. */
export const WANTS_UPSTREAMS = 'pipit-mcp/upstreams'
const UPSTREAM = 'pipit-mcp/upstream'
const POLL_MS = 2000
const ANSWER_MS = 30_000

/** The state of the servers behind a gateway. Nothing tells of a change in it, so it is polled where there are any. */
export class Upstreams {
  readonly all = new Cell<UpstreamState[]>([])
  #client: Client | undefined

  follow(client: Client | undefined): void {
    this.#client = client
    this.all.value = []
    if (client?.capabilities.resources) void this.#poll(client)
  }

  async #poll(client: Client): Promise<void> {
    for (let isGateway = false; client === this.#client; ) {
      const options = { meta: { [WANTS_UPSTREAMS]: true }, timeoutMs: ANSWER_MS }
      // Traffic shows a failure, and the states are unknown until the next answer.
      const { resources } = await client.listResources(options).catch(() => ({ resources: [] }))
      if (client !== this.#client) return
      this.all.value = resources.flatMap(({ _meta }) => (_meta?.[UPSTREAM] as UpstreamState | undefined) ?? [])
      isGateway ||= this.all.value.length > 0
      if (!isGateway) return
      await pause(POLL_MS)
    }
  }
}
