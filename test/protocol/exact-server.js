// Sends back what it is given, by every way that a value can leave a server. Run as a program, it serves stdio.
import { fileURLToPath } from 'node:url'
import { Registry, ToolError } from 'pipit-mcp'
import { serveStdio } from 'pipit-mcp/node'
import { z } from 'zod'

const CUT = 'tea 🍵'.slice(0, 5)
const row = z.object({ id: z.bigint() })
const inHeader = { type: 'object', properties: { id: { type: 'integer', 'x-mcp-header': 'Id' } } }

export const registry = new Registry('exact', '1')
  .tool('row', { input: row, output: row }, (given) => given)
  .tool('untyped', { input: inHeader }, (given) => [given])
  .tool('number', { input: z.object({ id: z.number() }) }, ({ id }) => `${id}`)
  .tool('confirm', { input: row }, async ({ id }, ex) => {
    const kept = await ex.once('keep', () => id + 1n)
    const { content } = await ex.ask('which', { message: CUT, schema: row })
    return `${kept} ${content.id}`
  })
  .tool('cut', { description: CUT }, async (_, ex) => {
    await ex.log('info', { id: 812345678901234567n, text: CUT })
    return CUT
  })
  .tool('fail', {}, () => {
    throw new ToolError(CUT)
  })
  .prompt('cut', { input: z.object({ text: z.string() }), complete: { text: () => [CUT] } }, () => CUT)
  .resource('rows://{id}', { input: row }, ({ id }) => ({ id, text: CUT }))
  .resource('numbers://{id}', { input: z.object({ id: z.coerce.number() }) }, ({ id }) => `${id}`)
  .resource('files://n/{name}', {}, ({ name }) => name)
  .resource('paths://n/{name}', { input: z.object({ name: z.string() }) }, ({ name }) => name)

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(registry)
