import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { pinned } from '../load/cores.js'

const inBench = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const each = (write) => Array.from({ length: 200 }, (_, n) => write(n)).join('\n')
const schema = (n) => `z.object({ query${n}: z.string(), limit: z.number().optional() })`

// The expected error proves that the types were at work: with `any` in their place, the check would fail.
const PROGRAMS = {
  floor: `${each((n) => `const s${n} = ${schema(n)}; export const t${n} = (input: z.output<typeof s${n}>) => input.query${n}.trim()`)}
    // @ts-expect-error
    t7({ query7: 7 })`,
  pipit: `import { Client, Registry } from '../../dist/types/index.js'
    const registry = new Registry('catalog', '1.0')
    ${each((n) => `.tool('t${n}', { input: ${schema(n)} }, (input) => input.query${n}.trim())`)}
    const client = new Client<typeof registry>('http://127.0.0.1/mcp')
    ${each((n) => `await client.callTool('t${n}', { query${n}: 'owl' })`)}
    // @ts-expect-error
    await client.callTool('t7', { query7: 7 })`,
  official: `import { Client } from '@modelcontextprotocol/client'
    import { McpServer } from '@modelcontextprotocol/server'
    const server = new McpServer({ name: 'catalog', version: '1.0' })
    ${each((n) => `server.registerTool('t${n}', { inputSchema: ${schema(n)} }, (input) => ({ content: [{ type: 'text', text: input.query${n}.trim() }] }))`)}
    const client = new Client({ name: 'bench', version: '1.0' })
    ${each((n) => `await client.callTool({ name: 't${n}', arguments: { query${n}: 'owl' } })`)}
    // @ts-expect-error
    server.registerTool('t7', { inputSchema: ${schema(7)} }, (input) => ({ content: [{ type: 'text', text: input.limit }] }))`,
}

/** A row of the time that tsc reports for `phase` of 200 tools and a call to each. The floor has the schemas alone. */
export function typeCheckRow(name, phase) {
  const timed = (library) => () => {
    mkdirSync(inBench('.cache'), { recursive: true })
    writeFileSync(inBench(`.cache/${library}.ts`), `import { z } from 'zod'\n${PROGRAMS[library]}\n`)
    const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: 'nodenext', types: [] }
    const project = inBench(`.cache/${library}.json`)
    writeFileSync(project, JSON.stringify({ compilerOptions, files: [`${library}.ts`] }))
    return {
      async sample() {
        const command = pinned('measured', inBench('../node_modules/.bin/tsc'), [
          '-p',
          project,
          '--extendedDiagnostics',
        ])
        const failed = ({ stdout }) => Promise.reject(new Error(stdout.slice(0, 300)))
        const { stdout } = await promisify(execFile)(...command).catch(failed)
        return { value: 1000 * new RegExp(`${phase} time:\\s*([\\d.]+)s`).exec(stdout)[1] }
      },
    }
  }
  const contenders = Object.fromEntries(Object.keys(PROGRAMS).map((library) => [library, timed(library)]))
  return { name, contenders, target: { times: 2 } }
}
