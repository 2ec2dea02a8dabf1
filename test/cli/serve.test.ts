import { mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { installed } from '../support/installed.ts'
import { heard, here, PATIENCE, pipit, printed, start, useInstalled } from './command.ts'

useInstalled()

const write = (name, text) => writeFile(join(here.folder, name), text)
const saying = (prelude) => `import { Registry } from 'pipit-mcp'
${prelude}
export default new Registry('r', '1').tool('say', {}, () => word)`

async function serving(...args) {
  const running = start('serve', ...args, '--port', '0')
  const [, url, consoleUrl] = await heard(running, 'stdout', /endpoint +(\S+)\nConsole +(\S+)\n/)
  const says = (word) => vi.waitFor(async () => expect(await printed('call', url, 'say')).toBe(`${word}\n`), PATIENCE)
  return { ...running, url, consoleUrl, says }
}

test('serves a module with the console, names a port in use, and stops on SIGINT', async () => {
  const server = await serving('shop.js')
  expect(await printed('call', server.url, 'add', 'a=1', 'b=1')).toBe('2\n')
  expect((await fetch(server.consoleUrl)).headers.get('content-type')).toContain('text/html')
  const second = await pipit('serve', 'shop.js', '--port', new URL(server.url).port)
  expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/^pipit: Port \d+ is in use.*\n$/) })
  server.child.kill('SIGINT')
  expect((await server.ended).code).toBe(0)
})

test('with --stdio, what a module prints as it loads goes to stderr', async () => {
  await write('noisy.js', saying(`console.log('one'); process.stdout.write('two'); const word = await 'quiet'`))
  expect(await pipit('call', 'say', '--', here.pipit, 'serve', '--stdio', 'noisy.js')).toEqual({
    code: 0,
    stdout: 'quiet\n',
    stderr: 'one\ntwo',
  })
})

test("TypeScript is imported by the project's tsx", async () => {
  await write('typed.ts', saying(`enum Word { Hi = 'hi' }\nconst word: string = Word.Hi`))
  expect(await printed('call', 'typed.ts', 'say')).toBe('hi\n')
})

test('TypeScript that nothing can import gets advice', async () => {
  const file = join(await mkdtemp(join((await installed()).bare, 'typed-')), 'typed.ts')
  await writeFile(file, saying(`enum Word { Hi = 'hi' }\nconst word: string = Word.Hi`))
  expect(await pipit('serve', file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('npm install --save-dev tsx'),
  })
})

test.for([
  ['missing.js', undefined, 2, /no file "missing.js"/],
  ['empty.js', 'setInterval(() => {}, 1000)', 2, /must "export default" a Registry/],
  ['throws.js', '\nnull.x', 1, /TypeError.*throws\.js:2/],
  ['syntax.js', '\n\nlet = = 1', 1, /SyntaxError.*syntax\.js:3/],
])('%s gets one line', async ([name, text, code, cause]) => {
  if (text) await write(name, text)
  const outcome = await pipit('serve', name)
  expect(outcome).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^pipit: .+\n$/) })
  expect(outcome.stderr).toMatch(cause)
})

test.for(['js', 'ts'])('--watch follows the imports of a .%s file, and survives a broken edit', async (ending) => {
  const word = `${ending}/word.${ending}`
  await mkdir(join(here.folder, ending))
  await write(word, `export const word = 'one'`)
  await write(`watched.${ending}`, saying(`import { word } from './${word}'`))
  const server = await serving(`watched.${ending}`, '--watch')
  await server.says('one')

  await write(word, 'export const word = = ')
  await heard(server, 'stderr', /Cannot load.*\nStill serving/)
  await server.says('one')

  for (const next of ['two', 'three']) {
    await write('draft', `export const word = '${next}'`)
    await rename(join(here.folder, 'draft'), join(here.folder, word))
    await server.says(next)
  }
  server.child.kill('SIGINT')
  await server.ended
  expect((await pipit('list', server.url)).code).toBe(3)
})

test('--watch waits for a module that is broken from the start', async () => {
  await write('early.js', saying(`import { word } from './late.js'`))
  const running = start('serve', 'early.js', '--watch', '--port', '0')
  await heard(running, 'stderr', /Waiting for a change/)
  await write('late.js', `export const word = 'here'`)
  const [url] = await heard(running, 'stdout', /http\S+mcp/)
  expect(await printed('call', url, 'say')).toBe('here\n')
})

test.runIf(process.platform === 'linux')('--watch restarts a module that holds a socket of its own', async () => {
  const holding = (word) =>
    saying(`import { createServer } from 'node:net'
      await new Promise((resolve) => createServer().listen('\\0pipit-test-${process.pid}', resolve))
      const word = '${word}'`)
  await write('holder.js', holding('one'))
  const server = await serving('holder.js', '--watch')
  await write('holder.js', holding('two'))
  await server.says('two')
})
