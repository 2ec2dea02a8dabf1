import { once } from 'node:events'
import { readFile, writeFile } from 'node:fs/promises'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { PROTOCOL_VERSIONS } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { MODERN, mockServer } from '../client/mock-server.ts'
import { REPOSITORY } from '../support/installed.ts'
import { EVERYTHING, heard, here, PATIENCE, pipit, printed, shell, start, useInstalled } from './command.ts'
import shop from './shop.js'

useInstalled()
const server = await serve(shop, { port: 0 })
const { url } = server
const { port } = new URL(url)
afterAll(() => server.close())

describe('against our server', () => {
  test('list shows each kind, or one as JSON', async () => {
    expect(await printed('list', url)).toMatch(
      /^Tools\n {2}add a b +Adds\.\n.*Prompts.*trip country city.*Resources.*Templates\n {2}shop:\/\/items\/\{id}/s,
    )
    expect(JSON.parse(await printed('list', url, 'templates', '--json'))).toEqual({
      resourceTemplates: [expect.objectContaining({ uriTemplate: 'shop://items/{id}' })],
    })
  })

  test.for(PROTOCOL_VERSIONS)('call and complete work on %s', async (revision) => {
    expect(await printed('call', url, 'add', 'a=20', 'b=22', '--protocol', revision)).toBe('42\n')
    expect(
      await printed(
        'complete',
        'trip',
        'country',
        'por',
        '--protocol',
        revision,
        '--',
        here.pipit,
        'serve',
        'shop.js',
        '--stdio',
      ),
    ).toBe('Portugal\n')
  })

  test.for([`localhost:${port}/mcp`, `127.0.0.1:${port}`, `:${port}`, `HTTP://127.0.0.1:${port}/`, 'shop.js'])(
    'a target may be typed loosely (%#)',
    async (target) => {
      expect(await printed('call', target, 'add', 'a=1', 'b=2')).toBe('3\n')
    },
  )

  test('call follows a task to its result', async () => {
    for (const target of [url, 'shop.js']) expect(await printed('call', target, 'bake')).toBe('baked\n')
  })

  test('complete sends the other arguments, with or without text', async () => {
    expect(await printed('complete', url, 'trip', 'city', 'Po', 'country=Poland')).toBe('Poznań\n')
    expect(await printed('complete', url, 'trip', 'city', 'country=Portugal')).toBe('Lisbon\nPorto\n')
    expect(await printed('complete', url, 'trip', 'city', '--', '-x')).toBe('')
  })

  test('complete prints values alone, and the total with --json', async () => {
    const lines = Array.from({ length: 100 }, (_, index) => `item ${index}\n`)
    expect(await pipit('complete', url, 'shop://items/{id}', 'id')).toEqual({
      code: 0,
      stdout: lines.join(''),
      stderr: '',
    })
    expect(JSON.parse(await printed('complete', url, 'item', 'id', '--json')).completion.total).toBe(1000)
  })

  test('read takes a URI, or a template whose values stay text', async () => {
    expect(await printed('read', url, 'shop://items/7')).toBe('{"id":"7"}\n')
    expect(await printed('read', url, 'shop://items/{id}', 'id=a/b?c')).toBe('{"id":"a/b?c"}\n')
  })

  test('prompt prints its messages, with roles if there are several', async () => {
    expect(await printed('prompt', url, 'trip', 'country=Poland', 'city=Łódź')).toBe('Visit Łódź in Poland.\n')
    expect(await printed('prompt', url, 'chat')).toBe('user: Hello\nassistant: Hi\n')
  })

  test('bytes are described in a pipe, and exact in a file or with --raw', async () => {
    expect(await printed('call', url, 'picture')).toBe('[image/png, 3 bytes]\n')
    await shell(`pipit call ${url} picture > a.png && pipit call ${url} picture --raw | cat > b.png`)
    for (const name of ['a.png', 'b.png']) expect([...(await readFile(join(here.folder, name)))]).toEqual([0, 27, 255])
  })

  test.for(['call album', 'prompt show'])('%s fails rather than leave bytes out of a file', async (words) => {
    const line = `pipit ${words.replace(' ', ` ${url} `)}`
    expect((await shell(line)).stdout).toContain('[image/png, 3 bytes]\n')
    for (const ending of ['--raw', '> lost.png']) {
      expect(await shell(`${line} ${ending}`)).toEqual({
        code: 1,
        stdout: '',
        stderr: expect.stringContaining('--json'),
      })
    }
  })

  test("a tool's text ends with a newline in a file, but not with --raw, and a resource's is exact", async () => {
    const add = `pipit call ${url} add a=1 b=2`
    const { stdout } = await shell(`${add} > a; ${add} --raw > b; pipit read ${url} shop://items/7 > c; cat a b c`)
    expect(stdout).toBe('3\n3{"id":"7"}')
  })

  test("a stdio server gets the shell's environment", async () => {
    expect((await shell('SHOP_KEY=open pipit call shop.js environment')).stdout).toBe('open\n')
  })

  test('a closed pipe is quiet', async () => {
    expect(await shell(`pipit call ${url} flood | head -1`)).toEqual({ code: 0, stdout: 'line\n', stderr: '' })
    expect(await shell('pipit --help | true')).toEqual({ code: 0, stdout: '', stderr: '' })
  })

  test('a long result reaches a slow pipe whole', async () => {
    expect((await shell(`pipit call ${url} flood | (sleep 0.5; wc -l)`)).stdout.trim()).toBe('500000')
  })

  test('SIGINT cancels the call and ends the server with its children', async () => {
    const running = start('call', 'shop.js', 'hang')
    const [, ...pids] = await heard(running, 'stderr', /processes (\d+) (\d+)\./)
    running.child.kill('SIGINT')
    expect(await running.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('saw the cancellation') })
    for (const pid of pids)
      await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH'), PATIENCE)
  })
})

describe('arguments', () => {
  test.for([
    [['text=007', 'count=007', 'flag=True'], { text: '007', count: 7, flag: true }],
    [['text=a=b', 'flag=no', 'count=-3'], { text: 'a=b', flag: false, count: -3 }],
    [['text=@scope/name', 'sizes=1.5'], { text: '@scope/name', sizes: [1.5] }],
    [['text=', 'sizes=1', 'sizes=2'], { text: '', sizes: [1, 2] }],
    [['sizes=[1, 2]', 'options={"deep":true}', 'count:=4'], { sizes: [1, 2], options: { deep: true }, count: 4 }],
    [[' {"text": "x=12345678901234567890", "count": 1}', 'count=2'], { text: 'x=12345678901234567890', count: 2 }],
  ])('%j', async ([words, expected]) => {
    expect(JSON.parse(await printed('call', url, 'echo', ...words))).toEqual(expected)
  })

  test('come from a file or stdin, as Windows saves them too', async () => {
    await writeFile(join(here.folder, 'sum.json'), '\ufeff{\r\n  "a": 1,\r\n  "b": 2\r\n}\r\n')
    expect((await shell(`pipit call ${url} add @sum.json && pipit call ${url} add - b=5 < sum.json`)).stdout).toBe(
      '3\n6\n',
    )
  })

  test('a file in another encoding is refused, not misread', async () => {
    await writeFile(join(here.folder, 'latin.json'), '{"text": "café"}', 'latin1')
    expect(await pipit('call', url, 'echo', '@latin.json')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('UTF-8'),
    })
  })
})

describe('a failure is one line and an exit code', () => {
  async function expectFailure(args, code, cause) {
    const outcome = await pipit(...args)
    expect(outcome).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^pipit: .+\n$/) })
    expect(outcome.stderr).toContain(cause)
  }

  test.for([
    ['Out of stock.', 1, ['call', url, 'fail']],
    ['Closed for lunch.', 1, ['read', url, 'shop://closed']],
    ['for lunch', 1, ['read', url, 'shop://closed', '--protocol', '2025-11-25']],
    ['in a terminal to answer', 1, ['call', url, 'order']],
    ['has to ask the user, which this client cannot do', 1, ['call', url, 'order', '--protocol', '2024-11-05']],
    ['such as tasks', 1, ['call', url, 'bake', '--protocol', '2025-11-25']],
    ['not valid JSON', 2, ['call', url, 'add', '{a:\n1}']],
    ['128 levels', 2, ['call', url, 'echo', `options:=${'['.repeat(20_000)}${']'.repeat(20_000)}`]],
    ['must be a JSON object', 2, ['call', url, 'add', '[1]']],
    ['Write name=value', 2, ['call', url, 'add', '1', '2']],
    ['ENOENT', 2, ['call', url, 'add', '@none.json']],
    ['needs b=', 2, ['call', url, 'add', 'a=1']],
    ['"a" takes a number, not "1,5"', 2, ['call', url, 'add', 'a=1,5', 'b=1']],
    ['given 2 times', 2, ['call', url, 'add', 'a=1', 'a=2', 'b=1']],
    ['too large to be represented', 2, ['call', url, 'add', 'a=1e999', 'b=1']],
    ['"small" or "large"', 2, ['call', url, 'echo', 'size=huge']],
    ['no argument "cuont"', 2, ['call', url, 'echo', 'cuont=1']],
    ['Name the tool', 2, ['call', url]],
    ['Name a server', 2, ['list']],
    ['-- command args', 2, ['list', 'node', 'shop.js']],
    ['Name: value', 2, ['list', url, '-H', 'secret']],
    ['2024-11-05', 2, ['list', url, '--protocol', '2020']],
    ['Did you mean list?', 2, ['lst']],
    ['The MCP endpoint is at /mcp', 3, ['list', `${url}-other`]],
    ['Cannot start', 3, ['list', '--', './no-such-program']],
    ['exited with code 7', 3, ['list', '--', 'node', '-e', 'process.exit(7)']],
    ['no tool "ad". It has add', 4, ['call', url, 'ad']],
    ['no prompt "tour"', 4, ['prompt', url, 'tour']],
    ['shop://nothing', 4, ['read', url, 'shop://nothing']],
    ['shop://none', 4, ['read', url, 'shop://none', '--protocol', '2025-11-25']],
    ['no argument "town". It has country, city', 4, ['complete', url, 'trip', 'town']],
  ])('%s', ([cause, code, args]) => expectFailure(args, code, cause))

  test('a server that is silent, then one that is gone', async () => {
    const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1')
    await once(silent, 'listening')
    const address = `127.0.0.1:${silent.address().port}/mcp`
    await expectFailure(['list', address, '--timeout', '0.2'], 3, '--timeout')
    await once(silent.close(), 'close')
    await expectFailure(['list', address], 3, 'ECONNREFUSED')
  })
})

describe("a server's control characters", () => {
  const SHOWN = 'a\\u001b]0;title\\u0007\\u009b31m\\u202e\\rb'

  test.for([
    ['list', 'shop.js'],
    ['list', 'shop.js', '--json'],
    ['call', 'shop.js', 'rude'],
    ['read', 'shop.js', 'shop://rude'],
    ['prompt', 'shop.js', 'rude', 'word=x'],
    ['prompt', 'shop.js', 'unknown'],
  ])('are escaped by %s %s %s', async (args) => {
    const { stdout, stderr } = await pipit(...args)
    expect(stdout + stderr).toContain(SHOWN)
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u)
  })

  test('are escaped in its logs and stderr', async () => {
    const { stderr } = await pipit('call', 'shop.js', 'rude')
    expect(stderr.trim().split('\n').sort()).toEqual([`stderr ${SHOWN}`, `warning ${SHOWN}: ${SHOWN}`])
  })

  test('leave one value a line, and the same values in JSON', async () => {
    expect(await printed('complete', url, 'rude', 'word')).toBe(`${SHOWN}\ntwo\\nlines\n`)
    const { completion } = JSON.parse(await printed('complete', url, 'rude', 'word', '--json'))
    expect(completion.values).toEqual(['a\x1b]0;title\x07\x9b31m\u202e\rb', 'two\nlines'])
  })
})

test.for([
  [['list'], 'get-sum a b'],
  [['call', 'get-sum', 'a=20', 'b=22'], '42'],
  [['read', 'demo://resource/dynamic/text/{resourceId}', 'resourceId=3'], 'Resource 3'],
  [['prompt', 'args-prompt', 'city=Porto'], 'Porto'],
  [['complete', 'completable-prompt', 'department', 'S'], /^Sales\nSupport\n$/],
  [['complete', 'completable-prompt', 'name', 'department=Engineering'], /^Alice\nBob\nCharlie\n$/],
])('against server-everything: %j', async ([args, expected]) => {
  expect(await printed(...args, ...EVERYTHING)).toMatch(expected)
})

test("server-everything's unknown resource exits 4, though its error has no data", async () => {
  expect((await pipit('read', 'demo://nothing', ...EVERYTHING)).code).toBe(4)
})

describe('against a server with bad manners', () => {
  const STUBBORN = ['--', process.execPath, fileURLToPath(new URL('stubborn.js', import.meta.url))]

  test('a malformed template spoils nothing else', async () => {
    expect(await printed('complete', 'greet', 'whom', ...STUBBORN)).toBe('world\n')
  })

  test('Ctrl-C ends it, however often it is pressed', async () => {
    const running = start('call', 'wait', ...STUBBORN)
    const [, pid] = await heard(running, 'stderr', /process (\d+)\./)
    const pressing = setInterval(() => running.child.kill('SIGINT'), 100)
    await running.ended.finally(() => clearInterval(pressing))
    await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH'), PATIENCE)
  })
})

test('a large integer keeps its digits, in every form of argument and in the result', async () => {
  const id = '812345678901234567'
  const mock = await mockServer(MODERN, {
    'tools/list': () => ({ tools: [{ name: 'row', inputSchema: { properties: { id: { type: 'integer' } } } }] }),
    'tools/call': (call) =>
      call.plain(200, `{"jsonrpc":"2.0","id":${call.id},"result":{"structuredContent":{"id":${id}}}}`),
  })
  for (const argument of [`id=${id}`, `id=+0${id}.0`, `id:=${id}`, `{"id": ${id}}`]) {
    expect(await printed('call', mock.url, 'row', argument, '--json')).toContain(`"id": ${id}\n`)
    expect(mock.all('tools/call').at(-1).body).toContain(`"arguments":{"id":${id}}`)
  }
})

test('the example that npm start runs ends quietly when its reader leaves', async () => {
  const { code, stderr } = await shell(`node '${join(REPOSITORY, 'examples/travel-desk/start.js')}' | head -1`)
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
})
