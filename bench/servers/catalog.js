// What every server offers, as data. Each one declares it in its own library's words.

export const INFO = { name: 'catalog', version: '1.0.0' }
export const CONFIG_URI = 'config://app'
export const SMALL_TEXT = 'All systems are running. '.repeat(4)
export const LARGE_BYTES = 5 * 2 ** 20

const LANGUAGES = ['python', 'rust', 'go', 'ruby']
export const languagesFor = (typed) => LANGUAGES.filter((name) => name.startsWith(typed))

const LINE = 'The quick brown fox said "jump" and the lazy dog did not move. \n'
let report
export function largeText() {
  report ??= LINE.repeat(LARGE_BYTES / LINE.length)
  return report
}

/** Stands for a handler's wait on a database or a service, at its shortest. */
export const nextTurn = () => new Promise((resolve) => setImmediate(resolve))

export const PLAIN_SUM = {
  type: 'object',
  properties: { a: { type: 'number' }, b: { type: 'number' } },
  required: ['a', 'b'],
}

export const CONSENT_FORM = { type: 'object', properties: { confirm: { type: 'boolean' } }, required: ['confirm'] }

/** Every server has `add`, `add_plain`, `report`, `work`, `book` and `touch`. Search tools make up the number. */
const NAMED_TOOLS = 6

const SETUPS = {
  small: { tools: 20, templates: 1 },
  streaming: { tools: 20, templates: 1, streams: true },
  guarded: { tools: 20, templates: 1, issuer: process.env.BENCH_ISSUER },
  large: { tools: 2000, templates: 1000 },
}

export function catalogFor(setup) {
  const { tools, templates, ...flags } = SETUPS[setup]
  const countDown = (length, make) => Array.from({ length }, (_, index) => make(length - 1 - index))
  return {
    ...flags,
    // Number 0 comes last, so a row can ask any setup for its last item by the same name.
    searches: countDown(tools - NAMED_TOOLS, (n) => ({ name: `search_${n}`, description: `Search collection ${n}.` })),
    templates: countDown(templates, (n) => ({ name: `table_${n}`, uri: `db://tables/t${n}/rows/{id}` })),
  }
}

export const text = (value) => ({ content: [{ type: 'text', text: `${value}` }] })
export const contents = (uri, value) => ({ contents: [{ uri: `${uri}`, text: value }] })
export const reviewText = (language) => `Please review my ${language} code.`
export const review = (language) => ({
  messages: [{ role: 'user', content: { type: 'text', text: reviewText(language) } }],
})
