import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { initializeRequest, modernRequest } from '../support/raw-http.ts'

function start() {
  const child = spawn(process.execPath, [fileURLToPath(new URL('stdio-server.js', import.meta.url))])
  onTestFinished(() => void child.kill())
  return child
}

/** Pipes in everything, closes stdin, and gives what came back. */
async function run(input) {
  const child = start()
  child.stdin.end(input)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
  return {
    replies: stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    stderr,
    code,
  }
}

const call = (id, name, args) => JSON.stringify({ ...modernRequest('tools/call', { name, arguments: args }), id })
const legacyCall = (id, name) => JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name } })
const summary = (replies) => replies.map(({ id, result, error }) => [id, error?.code ?? result?.content?.[0].text])

test('what a handler prints goes to stderr, and the principal is the one given', async () => {
  const { replies, stderr } = await run(`${call(1, 'noisy')}\n`)
  expect(summary(replies)).toEqual([[1, 'local']])
  expect(stderr).toBe('from console.log\nfrom stdout.write\nclosed\n')
})

test('a stream that is piped to stdout runs to its end', async () => {
  const child = start()
  child.stdin.write(`${call(1, 'piping')}\n`)
  child.stderr.resume()
  const [line] = await once(child.stdout, 'data')
  expect(summary([JSON.parse(line)])).toEqual([[1, 'piped']])
})

test('garbage, and a line that is too long or too deep, each get an answer, and the connection lives on', async () => {
  const deep = `{"jsonrpc":"2.0","id":4,"method":"ping","params":{"a":${'['.repeat(500)}${']'.repeat(500)}}}`
  const idLast = JSON.stringify({ method: 'ping', params: { id: 9, text: 'x'.repeat(300_000) }, jsonrpc: '2.0', id: 3 })
  const { replies } = await run(
    [
      'garbage',
      call(2, 'slow', { text: 'x'.repeat(300_000) }),
      idLast,
      deep,
      legacyCall(5, 'slow'),
      call(6, 'slow'),
    ].join('\n'),
  )
  expect(summary(replies)).toEqual([
    [undefined, -32700],
    [2, -32600],
    [3, -32600],
    [4, -32600],
    [5, -32602],
    [6, 'slow'],
  ])
})

test('a file saved on Windows, with both eras and no wait for the handshake, is answered whole', async () => {
  const lines = [JSON.stringify(initializeRequest('2025-06-18')), '', legacyCall(1, 'noisy'), call(2, 'noisy')]
  const { replies } = await run(`\uFEFF${lines.join('\r\n')}`)
  expect(summary(replies)).toEqual([
    [0, undefined],
    [1, 'local'],
    [2, 'local'],
  ])
  expect(replies.map(({ result }) => result.resultType)).toEqual([undefined, undefined, 'complete'])
})

test('when stdin closes, every call in flight is answered and the process exits, though a timer is alive', async () => {
  const { replies, code } = await run(
    [JSON.stringify(initializeRequest('2025-06-18')), call(1, 'slow'), call(2, 'stuck'), legacyCall(3, 'ask')].join(
      '\n',
    ),
  )
  const answered = summary(replies.filter(({ method }) => !method))
  expect(answered.sort()).toEqual([
    [0, undefined],
    [1, 'slow'],
    [2, -32603],
    [3, -32602],
  ])
  expect(code).toBe(0)
})

test('when stdout closes, the process exits quietly', async () => {
  const child = start()
  child.stdout.destroy()
  child.stdin.write(`${call(1, 'slow')}\n`)
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')])
  expect([code, stderr]).toEqual([0, 'closed\n'])
})

test('requests are read while a few replies go unread, and wait once many do', async () => {
  const child = start()
  let log = ''
  child.stderr.on('data', (chunk) => (log += chunk))
  const ran = () => log.split('ran').length - 1
  // 93 of these replies are 8 MiB.
  for (let sent = 1; sent <= 150; sent++) {
    child.stdin.write(`${call(sent, 'large')}\n`)
    if (sent <= 80) await expect.poll(ran, { interval: 1 }).toBe(sent)
    else await sleep(10)
  }
  expect(ran()).toBeLessThan(150)
  child.stdin.end()
  expect((await text(child.stdout)).trim().split('\n')).toHaveLength(150)
})
