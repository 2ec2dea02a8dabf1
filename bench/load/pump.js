// What wrk is to HTTP. A promise for each request would take longer than a quick server does to answer it.
import { check } from '../sections/operations.js'
import { percentile99 } from './loop.js'
import { lineReader, replyId } from './wires.js'

const SLOTS = 2 ** 12
let lastId = 1e9

/**
 * Keeps `inFlight` copies of a request going to a stdio server for `seconds`, each with a fresh id. Every answer must
 * carry an id that is waiting and pass `check`; else this rejects. Gives answers per second, and their p99 in milliseconds.
 */
export function pump({ stdin, stdout }, { pieces }, operation, { seconds, inFlight }) {
  const ids = new Float64Array(SLOTS)
  const sentAt = new Float64Array(SLOTS)
  const times = []
  const start = performance.now()
  let now = start
  let waiting = 0
  let reports = 0

  // Half of what is in flight goes out at a time, so that the server has work while the replies are read.
  const half = Math.ceil(inFlight / 2)
  function refill() {
    while (waiting < inFlight && now < start + seconds * 1000) {
      let text = ''
      for (let count = 0; count < half && waiting < inFlight; count++, waiting++) {
        const id = ++lastId
        ids[id % SLOTS] = id
        sentAt[id % SLOTS] = now
        text += pieces[0]
        for (let at = 1; at < pieces.length; at++) text += id + pieces[at]
        text += '\n'
      }
      stdin.write(text, 'latin1')
    }
  }

  const read = lineReader((line) => {
    const id = replyId(line)
    if (id === undefined) return line.includes('"notifications/progress"') && reports++
    if (ids[id % SLOTS] !== id) throw new Error(`An answer to no request: ${line.slice(0, 300)}`)
    ids[id % SLOTS] = 0
    check(line, operation)
    if (times.push(now - sentAt[id % SLOTS]) > reports && operation.progress) {
      throw new Error('A call was answered without its progress.')
    }
    if (--waiting <= inFlight - half) refill()
  })

  const others = stdout.listeners('data')
  return new Promise((resolve, reject) => {
    stdout.removeAllListeners('data').on('data', (chunk) => {
      try {
        now = performance.now()
        read(chunk)
        refill()
        if (waiting === 0) resolve({ value: (times.length * 1000) / (now - start), p99: percentile99(times) })
      } catch (error) {
        reject(error)
      }
    })
    refill()
  }).finally(() => {
    stdout.removeAllListeners('data')
    for (const listener of others) stdout.on('data', listener)
  })
}
