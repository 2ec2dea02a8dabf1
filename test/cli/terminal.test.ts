import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { REPOSITORY } from '../support/installed.ts'
import { EVERYTHING, HAS_TERMINAL, here, inTerminal, KEY, launch, useInstalled } from './command.ts'

useInstalled()
beforeAll(() => cp(join(REPOSITORY, 'examples/travel-desk'), join(here.folder, 'desk'), { recursive: true }))

const pipit = (...args) => inTerminal(here.pipit, ...args)

test('without a terminal, the travel desk prints real completions and exits', async () => {
  const { code, stdout } = await launch(process.execPath, ['desk/start.js']).ended
  expect(code).toBe(0)
  expect(stdout).toMatch(/in Brazil +→ São Paulo, Rio de Janeiro, .* and [\d,]+ more/)
  expect(stdout).toContain('→ getting-around/trains.md')
})

describe.runIf(HAS_TERMINAL || process.env.CI)("in a terminal (needs util-linux's script)", () => {
  test('the travel desk offers the console, and completes a country, a city and a path', async () => {
    const terminal = inTerminal(process.execPath, 'desk/start.js')
    await terminal.shows(/http:\/\/127\.0\.0\.1:\d+\/console.*and \d+ more/s)
    await terminal.type('pt', '› Portugal')
    await terminal.type(KEY.enter, /› Lisbon.*Porto.*and \d+ more/s)
    await terminal.type(KEY.down, '› Porto')
    await terminal.type(KEY.enter, /three days in Porto, Portugal.*welcome\.md/s)
    await terminal.type('passp', '› before-you-go/passports.md')
    await terminal.type(KEY.enter, /# Passports.*console stays open/s)
  })

  test('server-everything completes an argument from the one before it', async () => {
    const terminal = pipit('prompt', 'completable-prompt', ...EVERYTHING)
    await terminal.shows('› Engineering')
    await terminal.type('Sa', '› Sales')
    await terminal.type(KEY.enter, '› David')
    await terminal.type(`E${KEY.tab}`, /Eve█.*› Eve/s)
    await terminal.type(KEY.enter, 'promote Eve')
    expect((await terminal.ended).code).toBe(0)
  })

  test('a name is picked from a list, and text may be taken as typed', async () => {
    const terminal = pipit('read', 'shop.js')
    await terminal.shows('› shop://items/{id}')
    await terminal.type(KEY.enter, 'and 992 more')
    await terminal.type('ite', '› item 0')
    await terminal.type(KEY.up + KEY.enter, '{"id":"ite"}')
  })

  test.for(['2026-07-28', '2025-11-25'])('a question is answered in place, and checked, on %s', async (revision) => {
    const terminal = pipit('call', 'shop.js', 'order', '--protocol', revision)
    await terminal.shows('What will it be?')
    await terminal.type(KEY.enter, /count.*█/s)
    await terminal.type(`x${KEY.enter}`, 'takes a whole number')
    await terminal.type(`\x7f12${KEY.enter}`, 'must be at most 9')
    await terminal.type(`\x7f${KEY.enter}`, /size.*large/s)
    await terminal.type(KEY.enter, '"content":{"count":1,"size":"small"}')
  })

  test.for([
    ['', ['salt, coarse']],
    ['mace,salt, coarse , salt', ['mace', 'salt, coarse', 'salt']],
    ['[none]', ['[none]']],
    ['["salt", "mace"]', ['salt', 'mace']],
  ])('a multiple choice reads %j as %j', async ([text, spices]) => {
    const terminal = pipit('call', 'shop.js', 'season')
    await terminal.shows('With what?')
    await terminal.type(KEY.enter, '› salt, coarse')
    if (text) await terminal.type(text, `${text}█`)
    await terminal.type(KEY.enter, JSON.stringify({ spices }))
  })

  test.for([
    [KEY.enter, 'decline'],
    ['y', 'accept'],
  ])('consent takes more than Enter (%#)', async ([key, action]) => {
    const terminal = pipit('call', 'shop.js', 'erase')
    await terminal.shows('Erase a\\u001b]0;title')
    await terminal.type(key, `answer: ${action}`)
  })

  test.for([
    ['an argument', ['prompt', 'shop.js', 'trip'], '› Portugal'],
    ['a question', ['call', 'shop.js', 'order'], 'What will it be?'],
  ])('Ctrl-D at %s cancels', async ([, args, text]) => {
    const terminal = pipit(...args)
    await terminal.shows(text)
    await terminal.type(KEY.ctrlD)
    expect((await terminal.ended).code).toBe(130)
  })

  test('a prompt takes keys again after Ctrl-Z and fg', async () => {
    const terminal = inTerminal('bash', '-mc', '"$0" prompt shop.js trip city=Łódź; echo resuming; fg', here.pipit)
    await terminal.shows('› Portugal')
    await terminal.type(KEY.ctrlZ, 'resuming')
    await terminal.type('Pol', '› Poland')
    await terminal.type(KEY.enter, 'Visit Łódź in Poland.')
    expect((await terminal.ended).code).toBe(0)
  })

  test('progress is shown, and Ctrl-C cancels the call', async () => {
    const terminal = pipit('call', 'shop.js', 'hang')
    await terminal.shows('25% a\\u001b]0;title')
    await terminal.type(KEY.ctrlC, 'saw the cancellation')
    expect((await terminal.ended).code).toBe(130)
  })

  test('suggestions are escaped, and Ctrl-C at a prompt gives the cursor back', async () => {
    const terminal = pipit('prompt', 'shop.js', 'rude')
    await terminal.shows('two\\nlines')
    await terminal.type(KEY.tab, '› a\\u001b')
    await terminal.type(KEY.ctrlC)
    const { code, stdout } = await terminal.ended
    expect(code).toBe(130)
    for (const raw of ['\x1b]', '\x07', '\x9b', '\u202e']) expect(stdout).not.toContain(raw)
    expect(stdout.lastIndexOf('\x1b[?25h')).toBeGreaterThan(stdout.lastIndexOf('\x1b[?25l'))
  })
})
