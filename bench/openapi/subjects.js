// The two servers that are compared. Each serves a document's tools on stdio, and sends their requests to `baseUrl`.
const SUBJECTS = {
  async pipit(document, baseUrl, withSearch) {
    const [{ Registry }, { serveStdio }, { openapi }] = await Promise.all(
      ['index', 'node', 'openapi'].map((name) => import(`../../dist/${name}.js`)),
    )
    const registry = new Registry('api', '1.0').mount(await openapi(document, { baseUrl }))
    if (withSearch) registry.transform((await import('../../dist/transforms.js')).toolSearch())
    serveStdio(registry)
  },
  'pipit with toolSearch': (document, baseUrl) => SUBJECTS.pipit(document, baseUrl, true),
  async fastmcp(spec, baseUrl) {
    const { fromOpenAPI } = await import('fastmcp/openapi')
    const server = await fromOpenAPI({ spec, baseUrl, maxTools: 10_000 })
    await server.start({ transportType: 'stdio' })
  },
}

const [name, document, baseUrl] = process.argv.slice(2)
process.on('message', () => process.send({ peakKiB: process.resourceUsage().maxRSS, cpu: process.cpuUsage() }))
await SUBJECTS[name](document, baseUrl)
