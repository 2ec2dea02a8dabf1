import { readFileSync } from 'node:fs'
import MiniSearch from 'minisearch'
import { Registry } from '../../dist/index.js'
import { toolSearch } from '../../dist/transforms.js'
import { figure } from '../report/markdown.js'
import { checked, microsecondsOf, requester } from './timing.js'

const TOOLS = 10_000
const QUERIES = 100
const DOCUMENT = new URL('node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url)

/** GitHub's operations as tools, with their path and query parameters. */
function gitHubTools() {
  const { paths, components } = JSON.parse(readFileSync(DOCUMENT))
  const resolve = (parameter) => components.parameters[parameter.$ref?.split('/').at(-1)] ?? parameter
  return Object.values(paths)
    .flatMap(Object.values)
    .filter(({ operationId }) => operationId)
    .map(({ operationId, summary, description = '', parameters = [] }) => ({
      name: operationId.replace(/\W/g, '_'),
      summary,
      description: `${summary}. ${description}`,
      parameters: parameters.map(resolve).map(({ name, description }) => [name, { type: 'string', description }]),
    }))
}

function registryOf(tools) {
  const registry = new Registry('catalog', '1.0')
  for (const { name, description, parameters } of tools) {
    const input = { type: 'object', properties: Object.fromEntries(parameters) }
    registry.tool(name, { description, input }, () => name)
  }
  return registry
}

async function millisecondsOf(step) {
  const start = performance.now()
  await step()
  return performance.now() - start
}

export async function measureSearch({ rounds }) {
  const operations = gitHubTools()
  const tools = Array.from({ length: TOOLS }, (_, id) => {
    const operation = operations[id % operations.length]
    return { ...operation, id, name: `site${Math.floor(id / operations.length)}_${operation.name}` }
  })
  // New queries at every run, so that nothing can be tuned to them.
  const queries = Array.from(
    { length: QUERIES },
    () => operations[Math.floor(Math.random() * operations.length)].summary,
  )

  const request = await requester(registryOf(tools).transform(toolSearch()))
  const searches = queries.map((query) =>
    checked(request('tools/call', { name: 'search_tools', arguments: { query } }), '"inputSchema"'),
  )
  const ourStart = await millisecondsOf(searches[0])

  const mini = new MiniSearch({ fields: ['name', 'description', 'text'] })
  const textOf = (parameters) => parameters.map(([name, { description = '' }]) => `${name} ${description}`).join(' ')
  const theirStart = await millisecondsOf(() =>
    mini.addAll(tools.map((tool) => ({ ...tool, text: textOf(tool.parameters) }))),
  )

  const steps = {
    async ours() {
      for (const search of searches) await search()
    },
    theirs() {
      for (const query of queries) mini.search(query).slice(0, 5)
    },
  }
  const { ours, theirs } = await microsecondsOf(steps, Math.min(rounds, 4))
  const each = (microseconds) => figure(microseconds / QUERIES / 1000)

  const bytesListed = async (registry) => Buffer.byteLength(await (await requester(registry))('tools/list')())
  const whole = await bytesListed(registryOf(operations))
  const searched = await bytesListed(registryOf(operations).transform(toolSearch()))
  const rows = [
    {
      what: `A whole \`search_tools\` call on ${figure(TOOLS)} tools, against MiniSearch's search alone`,
      value: `${figure(theirs / ours)}×: ${each(ours)} and ${each(theirs)} ms`,
      target: '10×',
      holds: theirs >= 10 * ours,
    },
    { what: 'Building the index, Pipit and MiniSearch', value: `${figure(ourStart)} and ${figure(theirStart)} ms` },
    {
      what: `Bytes listed for GitHub's ${operations.length} operations, with and without tool search`,
      value: `${figure(searched)} and ${figure(whole)}`,
    },
  ]
  return { title: 'Tool search', rows }
}
