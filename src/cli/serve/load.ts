// Imports the module that `pipit serve` is given.
import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Servable } from '../../index.ts'
import { Exit, Failure, usage } from '../failure.ts'
import type { Servers } from './transports.ts'

const TYPESCRIPT = /\.[cm]?tsx?$/
const NEEDS_LOADER = ['ERR_UNKNOWN_FILE_EXTENSION', 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX']

/** What a registry has in this copy of the package, and what it has in release 0.1, which a project may still use. */
const REGISTRY_MARKS = [Symbol.for('pipit-mcp.server'), Symbol.for('pipit-mcp.core')]

/** A package as the module itself would find it. */
function besideModule(file: string, name: string): string | undefined {
  try {
    return pathToFileURL(createRequire(resolve(file)).resolve(name)).href
  } catch {
    return undefined
  }
}

/** Has the project's tsx, if there is one, import TypeScript from now on. */
export async function enableTypeScript(file: string): Promise<void> {
  const tsx = TYPESCRIPT.test(file) && besideModule(file, 'tsx')
  if (tsx && !process.versions.bun && !process.versions.deno) await import(tsx)
}

export async function loadRegistry(file: string): Promise<Servable> {
  const url = pathToFileURL(resolve(file)).href
  const module = await import(url).catch((error) => {
    if (NEEDS_LOADER.includes(error?.code) && TYPESCRIPT.test(file)) {
      throw usage(
        `Node ${process.versions.node} cannot import ${file} by itself. Run "npm install --save-dev tsx", then try again.`,
      )
    }
    const place = placeIn(error?.stack) ?? (error instanceof SyntaxError ? placeIn(linkErrors(url)) : undefined)
    throw new Failure(Exit.failed, `Cannot load ${file}: ${error}${place ? ` (${place})` : ''}`, { cause: error })
  })
  // A module that was compiled to CommonJS has its default export one level down.
  const registry = [module.default, module.default?.default].find((value) =>
    REGISTRY_MARKS.some((mark) => value?.[mark]),
  )
  if (registry) return registry
  throw usage(`${file} must "export default" a Registry. If it is a server that starts itself, run it with node.`)
}

/** The first file and line of a stack that is in the author's own code. */
function placeIn(stack: unknown): string | undefined {
  const places = String(stack).match(/(?<=^|[\s(])(file:|\/|[A-Z]:\\)[^\s()]+?:\d+/g) ?? []
  return places.find((place) => !/node_modules|[/\\]dist[/\\]cli/.test(place))
}

/** Node tells where a module's syntax error is only as it dies of one. The first import ends it before any code runs. */
function linkErrors(url: string): string {
  const source = `import 'data:text/javascript,process.exit()'; import ${JSON.stringify(url)}`
  return spawnSync(process.execPath, ['--input-type=module', '--eval', source], { encoding: 'utf8' }).stderr
}

/** A registry is served by the copy of the package that made it, which a global command is not. */
export function serversFor(file: string): Promise<Servers> {
  const own = besideModule(file, 'pipit-mcp/node')
  return own ? import(own) : import('../../node/index.ts')
}
