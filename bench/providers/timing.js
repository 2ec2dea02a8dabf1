const TURN_MS = 60
const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
}

/** Connects to a registry in this process. `request(method, params)` gives a function that sends it and gives the reply. */
export async function requester(registry) {
  let receive
  const connection = await registry.connect({ message: (text) => receive(text), closed() {} })
  let id = 0
  return (method, params) => {
    const pieces = JSON.stringify({ jsonrpc: '2.0', id: '$ID', method, params: { ...params, _meta } }).split('"$ID"')
    return () =>
      new Promise((resolve) => {
        receive = resolve
        connection.send(pieces.join(++id))
      })
  }
}

/** Fails unless the reply holds `expected`, so that no error is ever timed as a result. */
export function checked(send, expected) {
  return async () => {
    const reply = await send()
    if (!reply.includes(expected)) throw new Error(`A wrong answer: ${reply.slice(0, 300)}`)
  }
}

/** Runs each step for a turn, again and again, and gives the microseconds that it took in its best turn. */
export async function microsecondsOf(steps, rounds) {
  const best = Object.fromEntries(Object.keys(steps).map((name) => [name, Number.POSITIVE_INFINITY]))
  for (let round = 0; round < rounds; round++) {
    for (const [name, step] of Object.entries(steps)) {
      const start = performance.now()
      let count = 0
      for (; performance.now() - start < TURN_MS; count++) await step()
      best[name] = Math.min(best[name], ((performance.now() - start) * 1000) / count)
    }
  }
  return best
}
