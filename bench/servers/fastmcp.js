import { FastMCP, jsonSchemaAdapter } from 'fastmcp'
import * as catalog from './catalog.js'
import { sum, trip, withSchemas } from './schemas.js'

const { CONFIG_URI, CONSENT_FORM, INFO, PLAIN_SUM, SMALL_TEXT } = catalog

function create({ searches, templates }, authenticate) {
  const server = new FastMCP({ ...INFO, authenticate, ping: { enabled: false }, roots: { enabled: false } })
  server.addTool({ name: 'add', parameters: sum, execute: ({ a, b }) => `${a + b}` })
  server.addTool({ name: 'add_plain', parameters: jsonSchemaAdapter(PLAIN_SUM), execute: ({ a, b }) => `${a + b}` })
  server.addTool({ name: 'report', execute: catalog.largeText })
  server.addTool({
    name: 'work',
    async execute(_, { reportProgress }) {
      await reportProgress({ progress: 1, total: 2 })
      await catalog.nextTurn()
      return 'Done'
    },
  })
  server.addTool({
    name: 'book',
    parameters: trip,
    async execute({ city }, { elicit }) {
      const answer = await elicit({ message: `Book ${city}?`, requestedSchema: CONSENT_FORM })
      return answer.content?.confirm ? `Booked ${city}` : 'Cancelled'
    },
  })
  server.addTool({ name: 'touch', execute: () => server.sendResourceUpdated(CONFIG_URI).then(() => 'Touched') })
  for (const { name, description, schema } of withSchemas(searches)) {
    server.addTool({ name, description, parameters: schema, execute: ({ query }) => `Found ${query}` })
  }
  server.addPrompt({
    name: 'review',
    arguments: [{ name: 'language', required: true, complete: (typed) => ({ values: catalog.languagesFor(typed) }) }],
    load: ({ language }) => catalog.reviewText(language),
  })
  server.addResource({ name: 'config', uri: CONFIG_URI, load: () => ({ text: SMALL_TEXT }) })
  for (const { name, uri } of templates) {
    const load = ({ id }) => ({ text: `Row ${id}` })
    server.addResourceTemplate({ name, uriTemplate: uri, arguments: [{ name: 'id' }], load })
  }
  return server
}

export async function http(setup) {
  const [{ createServer }, { urlOf, verifier }] = await Promise.all([import('node:net'), import('./listen.js')])
  // fastmcp does not say which port it got, so it is given one that was free a moment ago.
  const spare = createServer().listen(0, '127.0.0.1')
  const url = await urlOf(spare)
  await new Promise((resolve) => spare.close(resolve))

  const verify = setup.issuer && (await verifier(setup.issuer))
  await create(setup, verify && ((request) => verify(request.headers.authorization))).start({
    transportType: 'httpStream',
    httpStream: { host: '127.0.0.1', port: Number(new URL(url).port), enableJsonResponse: !setup.streams },
  })
  return url
}

export function stdio(setup) {
  // Starting ends only after a client's handshake.
  create(setup).start({ transportType: 'stdio' })
}
