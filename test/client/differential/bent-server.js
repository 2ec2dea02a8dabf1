// A legacy server whose habits a seed picks. Each habit is one that servers in Java, Go, Python, PHP or no library have.

/** The first value of each is what the protocol asks for. */
const HABITS = {
  version: ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05', '2024-10-07'],
  id: ['same', 'text', 'decimal'],
  absent: ['left out', 'null', 'null in the envelope', 'empty error'],
  extra: ['none', 'fields', 'resultType'],
  lastCursor: [undefined, '', null],
  emptyCursor: ['starts over', 'is refused'],
  stray: [
    'none',
    'log',
    'ping',
    'unknown request',
    'unknown notification',
    'unknown id',
    'error with no id',
    'text',
    'object',
    'twice',
  ],
  notifications: ['ignored', 'refused with a null id'],
  ownId: ['"q1"', '1', '0', '9007199254740991'],
  spacing: ['compact', 'spaced', 'escaped'],
  discovery: ['refused', 'refused with a null id', 'empty', 'text', 'silence', 'crash'],
  // Over HTTP
  discoveryStatus: [400, 200, 202, 401, 403, 404, 405, 406, 415, 422, 500, 501, 502],
  body: ['json', 'list', 'events', 'open events', 'resumed events', 'standing stream'],
  status: [200, 201],
  mediaType: ['plain', 'charset', 'upper case'],
  encoding: [undefined, 'gzip', 'deflate', 'raw deflate', 'br', 'identity'],
  eventField: ['event: message', '', 'event:message', ': comment', 'retry: soon'],
  session: ['fixed', 'none', 'empty', 'renamed'],
  accepted: [202, 200, 204],
  get: [405, 200, 400, 404, 500],
  path: ['direct', 'redirected'],
  // Over HTTP+SSE
  endpoint: ['path', 'relative', 'absolute'],
  postToStream: [405, 404, 400, 401, 403, 500, 200, 'opens a stream'],
  // Framing, on every transport
  newline: ['\n', '\r\n'],
  pieces: ['whole', 'small'],
  start: ['plain', 'byte order mark', 'blank lines'],
}

/** About a quarter of the habits are bent, so that a client which fails on one still meets the others. */
export function habitsOf(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const random = () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x297a2d39
    return (state >>> 8) / 2 ** 24
  }
  const pick = (values) => values[random() < 0.3 ? Math.floor(random() * values.length) : 0]
  return Object.fromEntries(Object.entries(HABITS).map(([name, values]) => [name, pick(values)]))
}

const STRAYS = {
  log: '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"hello"}}',
  ping: '{"jsonrpc":"2.0","id":"p","method":"ping"}',
  'unknown request': '{"jsonrpc":"2.0","id":"u","method":"example/unknown","params":{}}',
  'unknown notification': '{"jsonrpc":"2.0","method":"example/unknown","params":[]}',
  'unknown id': '{"jsonrpc":"2.0","id":987,"result":{}}',
  'error with no id': '{"jsonrpc":"2.0","error":{"code":-32603,"message":"Something else failed"}}',
  text: 'keep-alive',
  object: '{"level":"info","id":2,"error":"in the log"}',
}
export const NULL_ID = '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid request"}}'

/** Gives a function that takes a client's message, and calls `send` with each text that goes back. */
export function bentServer(habits) {
  const absent = habits.absent === 'null' ? null : undefined
  const text = (said) => ({ type: 'text', text: said, annotations: absent })
  const tool = (name) => ({ name, description: absent, inputSchema: { type: 'object' }, outputSchema: absent })
  let answered

  const write = (message) => {
    const nulls = habits.absent === 'null in the envelope' && { method: null, result: null, error: null }
    const empty = habits.absent === 'empty error' && message.result && { error: { code: 0 } }
    const json = JSON.stringify({ ...nulls, ...empty, ...message, jsonrpc: '2.0' })
    if (habits.spacing === 'escaped') return json.replaceAll('é', '\\u00e9').replaceAll('/', '\\/')
    return habits.spacing === 'spaced' ? json.replaceAll('":', '" : ') : json
  }
  const bent = (id) => (habits.id === 'text' ? String(id) : id)

  const results = {
    initialize: () => ({
      protocolVersion: habits.version,
      capabilities: { tools: {}, prompts: {}, resources: {}, completions: {}, logging: absent },
      serverInfo: { name: 'bent', version: '1' },
      instructions: absent,
    }),
    'tools/list'({ cursor }) {
      if (cursor === '' && habits.emptyCursor === 'is refused') return undefined
      return cursor
        ? { tools: [tool('ask')], nextCursor: habits.lastCursor }
        : { tools: [tool('echo')], nextCursor: 'b' }
    },
    async 'tools/call'({ name, arguments: args, _meta }, send) {
      if (name === 'echo') {
        send(
          write({
            method: 'notifications/progress',
            params: { progressToken: bent(_meta.progressToken), progress: 1 },
          }),
        )
        return { content: [text(args.text)], isError: absent, structuredContent: absent }
      }
      const answer = new Promise((resolve) => {
        answered = resolve
      })
      send(`{"jsonrpc":"2.0","id":${habits.ownId},"method":"roots/list"}`)
      return { content: [text((await answer).roots[0].uri)] }
    },
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'café 🍵', mimeType: absent }] }),
    'prompts/get': () => ({ description: absent, messages: [{ role: 'user', content: text('Hello') }] }),
    'completion/complete': () => ({ completion: { values: ['Lima'], total: absent, hasMore: absent } }),
  }

  return async ({ id, method, params = {}, result }, send) => {
    if (method === undefined) return JSON.stringify(id) === habits.ownId && answered(result)
    if (id === undefined) return habits.notifications !== 'ignored' && send(NULL_ID)
    if (STRAYS[habits.stray]) send(STRAYS[habits.stray])
    const found = await results[method]?.(params, send)
    const extra = { fields: { vendor: { a: [] } }, resultType: { resultType: 'success' } }[habits.extra]
    const outcome = found ? { result: { ...found, ...extra } } : { error: { code: -32602, message: 'Invalid params' } }
    const response = write({ ...outcome, id: bent(id) })
    send(habits.id === 'decimal' ? response.replace(/("id" ?: ?\d+)/, '$1.0') : response)
    if (habits.stray === 'twice') send(response)
  }
}

/** What the server says to `server/discover`, unless it is silent or crashes. */
export function discoveryText({ discovery }, id) {
  if (discovery === 'text') return 'Unknown method'
  if (discovery === 'refused with a null id') return NULL_ID
  const outcome = discovery === 'empty' ? { result: {} } : { error: { code: -32601, message: 'Method not found' } }
  return JSON.stringify({ jsonrpc: '2.0', id, ...outcome })
}

/** Writes text as the server frames it. Small pieces end inside characters. */
export function writeFramed(habits, stream, text) {
  const bytes = Buffer.from(text.replaceAll('\n', habits.newline))
  const size = habits.pieces === 'small' ? 7 : bytes.length
  for (let at = 0; at < bytes.length; at += size) stream.write(bytes.subarray(at, at + size))
}

export const STARTS = { plain: '', 'byte order mark': '\ufeff', 'blank lines': '\n\n' }
