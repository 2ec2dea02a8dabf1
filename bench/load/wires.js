// The least that it takes to carry messages. Replies stay text: parsing them would make the load the bottleneck.
import { Pool } from 'undici'

const REPLY = /^\{(?:"jsonrpc":"2\.0",|"id":\d+,)*"(?:result|error)":/
const LEADING_ID = /^\{(?:"jsonrpc":"2\.0",)?"id":(\d+)/
const TRAILING_ID = /"id":(\d+)(?:,"jsonrpc":"2\.0")?\}$/

/** The id of a reply, or `undefined` for any other message. */
export function replyId(text) {
  if (!REPLY.test(text)) return undefined
  return Number((LEADING_ID.exec(text) ?? TRAILING_ID.exec(text.slice(-48)))?.[1])
}

/** Gives a function that takes chunks of bytes and calls `onLine` with each whole line. All content is ASCII. */
export function lineReader(onLine) {
  let rest = ''
  return (chunk) => {
    const lines = chunk.toString('latin1').split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()
    for (const line of lines) onLine(line)
  }
}

export function stdioWire(child, onMessage) {
  const read = lineReader(onMessage)
  child.stdout.on('data', read)
  let queued = []
  const flush = () => {
    if (queued.length) child.stdin.write(`${queued.join('\n')}\n`)
    queued = []
  }
  return {
    // Half of what is in flight goes out at a time, so that the server has work while the replies are read.
    send(body) {
      const count = queued.push(body)
      if (count === 1) process.nextTick(flush)
      else if (count === 16) flush()
    },
    close: () => child.stdout.off('data', read),
  }
}

/** `send` resolves to the response's headers once they arrive; its messages, JSON or streamed, go to `onMessage`. */
export function httpWire(url, onMessage) {
  const { origin, pathname: path } = new URL(url)
  const pool = new Pool(origin, { bodyTimeout: 0 })
  const send = (body, headers, method = 'POST') =>
    new Promise((resolve, reject) => {
      const read = lineReader((line) => {
        const text = line.startsWith('data:') ? line.slice(5).trim() : line
        if (text.startsWith('{')) onMessage(text)
      })
      const onHeaders = (status, raw) => {
        if (status < 300) resolve(raw)
        else reject(new Error(`status ${status} for ${method} ${body ?? ''}`))
      }
      const handler = { onConnect() {}, onHeaders, onData: read, onComplete: () => read('\n'), onError: reject }
      pool.dispatch({ path, method, headers, body }, handler)
    })
  return { send, close: () => pool.destroy() }
}
