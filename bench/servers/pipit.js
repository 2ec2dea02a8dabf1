import * as catalog from './catalog.js'
import { consent, language, sum, trip, withSchemas } from './schemas.js'

const DIST = process.env.BENCH_BASELINE ?? '../../dist'
const [{ fetchHandler, Registry }, { serve, serveStdio }] = await Promise.all([
  import(`${DIST}/index.js`),
  import(`${DIST}/node.js`),
])

const { CONFIG_URI, INFO, PLAIN_SUM, SMALL_TEXT } = catalog

function create({ searches, templates, issuer }) {
  // All load comes from one caller. The limit is still checked, but is set where no row can reach it.
  const registry = new Registry(INFO.name, INFO.version, { limits: { completionsPerSecond: 10_000_000 } })
    .tool('add', { input: sum }, ({ a, b }) => a + b)
    .tool('add_plain', { input: PLAIN_SUM }, ({ a, b }) => a + b)
    .tool('report', {}, catalog.largeText)
    .tool('work', {}, async (_, ex) => {
      ex.progress(1, 2)
      await catalog.nextTurn()
      return 'Done'
    })
    .tool('book', { input: trip }, async ({ city }, ex) => {
      const answer = await ex.ask('confirm', { message: `Book ${city}?`, schema: consent })
      return answer.content?.confirm ? `Booked ${city}` : 'Cancelled'
    })
    .tool('touch', {}, async () => {
      await registry.notify.resourceUpdated(CONFIG_URI)
      return 'Touched'
    })
    .prompt('review', { input: language, complete: { language: catalog.languagesFor } }, (input) =>
      catalog.reviewText(input.language),
    )
    .resource(CONFIG_URI, { name: 'config' }, () => SMALL_TEXT)
  for (const { name, description, schema } of withSchemas(searches)) {
    registry.tool(name, { description, input: schema }, ({ query }) => `Found ${query}`)
  }
  for (const { name, uri } of templates) registry.resource(uri, { name }, ({ id }) => `Row ${id}`)
  if (issuer) registry.use((_request, _ex, next) => next())
  return registry
}

async function optionsFor({ issuer }) {
  if (!issuer) return {}
  const [{ jwt }, { AUDIENCE }] = await Promise.all([import(`${DIST}/auth.js`), import('./listen.js')])
  return { auth: jwt({ issuer, audience: AUDIENCE }) }
}

export async function http(setup) {
  const { url } = await serve(create(setup), { port: 0, ...(await optionsFor(setup)) })
  return url
}

/** Behind a login whose provider is a stand-in that signs everybody in. */
export async function login(setup) {
  const { github, login } = await import(`${DIST}/login.js`)
  const fetch = async (url) => Response.json(url.endsWith('/access_token') ? { access_token: 'token' } : { id: 1 })
  const provider = github({ clientId: 'id', clientSecret: 'secret', fetch })
  const auth = login({ provider, secret: crypto.randomUUID(), allow: () => ({ scopes: ['read'] }) })
  return (await serve(create(setup), { port: 0, auth })).url
}

export async function fetch(setup) {
  const { listenFetch } = await import('./listen.js')
  return listenFetch(fetchHandler(create(setup), await optionsFor(setup)))
}

export function stdio(setup) {
  serveStdio(create(setup))
}
