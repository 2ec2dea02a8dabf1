import { Registry } from 'pipit-mcp'
import { connect } from 'pipit-mcp/testing'
import { toolSearch } from 'pipit-mcp/transforms'
import { expect, onTestFinished, test } from 'vitest'
import { hasSharedData, readSharedData } from '../support/shared-data.ts'

async function searcherOf(tools) {
  const registry = new Registry('catalog', '1').transform(toolSearch())
  for (const [name, options] of tools) registry.tool(name, options, () => name)
  const client = await connect(registry)
  onTestFinished(() => client.close())
  return async (query) => {
    const { structuredContent } = await client.callTool('search_tools', { query })
    return structuredContent.tools.map(({ name }) => name)
  }
}

const taking = (properties) => ({ input: { type: 'object', properties } })
const CATALOG = Object.entries({
  create_invoice: { description: 'Bills a customer.' },
  create_invoice_line: { description: 'Adds a line to an invoice.' },
  listRepositories: { description: 'Shows the projects of an owner.' },
  parseHTTPHeaders: {},
  airqualityforecast: { description: 'For the next two days.' },
  sign_in: { description: 'Changes the state of a session.' },
  sign_out: { description: 'Changes the state of a session.' },
  op1: { title: 'Refund a payment' },
  op2: taking({ postcode: { type: 'string', description: 'Where the parcel goes.' } }),
  op3: taking({ rows: { type: 'array', items: { type: 'object', properties: { colour: { enum: ['magenta'] } } } } }),
  de: { description: 'Sucht Rechnungen nach ihrer Kundennummer.' },
  fr: { description: 'Crée un événement dans le calendrier.' },
  ru: { description: 'Удаляет файлы из папки.' },
  el: { description: 'Στέλνει μηνύματα.' },
  ar: { description: 'يحذف الملف من المجلد' },
  hi: { description: 'मौसम की जानकारी देता है' },
  zh: { description: '查询城市的天气预报' },
  ja: { description: 'カレンダーに予定を追加します' },
  ko: { description: '이메일을 전송합니다' },
  th: { description: 'จองตั๋วรถไฟออนไลน์' },
})

test.each([
  ['its name', 'create_invoice_line', 'create_invoice_line'],
  ['the words of its name, ahead of a longer name', 'create invoice', 'create_invoice'],
  ['a hump in its name', 'repositories', 'listRepositories'],
  ['a word after an acronym', 'headers', 'parseHTTPHeaders'],
  ['words that its name runs together', 'quality forecast', 'airqualityforecast'],
  ['a small word in its name', 'sign out', 'sign_out'],
  ['its title', 'refund', 'op1'],
  ['its description', 'How do I bill a customer?', 'create_invoice'],
  ["a parameter's name", 'postcode', 'op2'],
  ["a parameter's description", 'parcel', 'op2'],
  ['a nested value', 'magenta', 'op3'],
  ['another form of a word', 'refunding payments', 'op1'],
  ['a word cut short', 'repo', 'listRepositories'],
  ['swapped letters', 'refnud', 'op1'],
  ['a wrong first letter', 'barcel', 'op2'],
  ['two typos in a long word', 'ripositoreis', 'listRepositories'],
  ['a typo in another form of a word', 'paymnets', 'op1'],
  ['capitals, width and stray spaces', '  ＲＥＦＵＮＤ\n', 'op1'],
  ['a German singular', 'Rechnung', 'de'],
  ['a part of a German compound', 'Nummer', 'de'],
  ['French without its accents', 'evenements', 'fr'],
  ['other Russian endings', 'удалить файл', 'ru'],
  ['a Greek singular', 'μήνυμα', 'el'],
  ['Arabic without its article', 'ملف', 'ar'],
  ['Hindi', 'मौसम', 'hi'],
  ['Chinese', '明天天气怎么样', 'zh'],
  ['Japanese', '予定の追加', 'ja'],
  ['Korean without its particle', '이메일', 'ko'],
  ['Thai', 'รถไฟ', 'th'],
])('a tool is found first by %s', async (_, query, name) => {
  const search = await searcherOf(CATALOG)
  expect((await search(query))[0]).toBe(name)
})

test.each(['', '   ', '?!', 'xylophone', 'a xylophone in the attic', 'x'.repeat(100_000), '__proto__ constructor'])(
  'a query with no word of any tool finds none (%#)',
  async (query) => {
    const search = await searcherOf(CATALOG)
    expect(await search(query)).toEqual([])
  },
)

test('a long description that mentions a word does not outrank the tool that is about it', async () => {
  const advice = 'Use this and not delete_file, unless you must delete a file. '.repeat(10)
  const search = await searcherOf([
    ['move_file', { description: `Moves a file. ${advice}` }],
    ['delete_file', { description: 'Removes it for good.' }],
    ...CATALOG,
  ])
  expect((await search('delete a file'))[0]).toBe('delete_file')
})

// MetaTool's ToolE data (HowieHwong/MetaTool, MIT), labelled by its authors.
test.skipIf(!hasSharedData)("the tool meant is among the first five for 72% of MetaTool's queries", async () => {
  const { tools, queries } = readSharedData('tool-search/metatool.json')
  const validName = (name) => name.replace(/[^\w.-]/g, '_')
  const search = await searcherOf(tools.map(({ name, description }) => [validName(name), { description }]))
  let found = 0
  for (const [query, [meant]] of queries) if ((await search(query)).includes(validName(meant))) found++
  expect(found / queries.length).toBeGreaterThanOrEqual(0.72)
})
