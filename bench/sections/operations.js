// What each row asks, what a right answer holds, and which peers cannot do it.
import { CONFIG_URI, LARGE_BYTES, SMALL_TEXT } from '../servers/catalog.js'

const tool = (name, input, answer) => ({
  method: 'tools/call',
  params: { name, arguments: input },
  expect: [`"text":"${answer}`],
})
const read = (uri, answer) => ({ method: 'resources/read', params: { uri }, expect: [`"text":"${answer}"`] })
const list = { method: 'tools/list', expect: ['"name":"add"', '"name":"search_0"'] }
const complete = {
  method: 'completion/complete',
  params: { ref: { type: 'ref/prompt', name: 'review' }, argument: { name: 'language', value: 'r' } },
  expect: ['"values":["rust","ruby"]'],
  without: ['mcp-lite'],
}
const call = tool('add', { a: 20, b: 22 }, '42"')
const template = read('db://tables/t0/rows/7', 'Row 7')

export const OPERATIONS = {
  complete,
  call,
  list,
  'read 100 B': read(CONFIG_URI, SMALL_TEXT),
  'template read': template,
  'get prompt': {
    method: 'prompts/get',
    params: { name: 'review', arguments: { language: 'go' } },
    expect: ['"text":"Please review my go code."'],
  },
  // tmcp and mcp-use take no plain JSON Schema, and mcp-lite lists one but does not validate against it.
  'call, plain JSON Schema': {
    ...tool('add_plain', { a: 20, b: 22 }, '42"'),
    without: ['tmcp', 'mcp-lite', 'mcp-use'],
  },
  discover: { method: 'server/discover', expect: ['"2026-07-28"'] },
  // fastmcp waits a second in each session's life, so its figure would be that timer's.
  handshake: { script: 'handshake', without: ['fastmcp'] },

  'call that waits': tool('work', {}, 'Done"'),
  'call with progress': { ...tool('work', {}, 'Done"'), progress: true, streams: true },
  'confirmed call': { ...tool('book', { city: 'Lima' }, 'Booked Lima"'), script: 'confirm', streams: true },
  notification: { ...tool('touch', {}, 'Touched"'), script: 'notify', streams: true },

  'call, JWT and middleware': { ...call, setup: 'guarded', users: 1 },
  'call, 1,000 JWTs': { ...call, setup: 'guarded', users: 1000 },
  // More than Pipit keeps whole. It checks the claims of the rest each time, and each signature once.
  'call, 20,000 JWTs': { ...call, setup: 'guarded', users: 20_000 },

  'call, 5 MiB result': { ...tool('report', {}, 'The quick'), bytes: LARGE_BYTES, inFlight: 2 },
  'call, 2,000 tools': { ...tool('search_0', { query: 'owl' }, 'Found owl"'), setup: 'large' },
  'list, 2,000 tools': { ...list, bytes: 2000 * 150, setup: 'large', inFlight: 2 },
  'template read, 1,000 templates': { ...template, setup: 'large' },
}

/** Throws unless `reply` is a right answer to `operation`. */
export function check(reply, { expect, bytes = 0 }) {
  if (reply.length >= bytes && expect.every((text) => reply.includes(text))) return
  throw new Error(`A wrong answer: ${reply.slice(0, 300)}`)
}
