// Imports the module that `pipit serve` is given.
import { statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Servable } from '../../index.ts'
import { quote } from '../../protocol/errors.ts'
import { Exit, Failure, usage } from '../failure.ts'

const NEEDS_LOADER = ['ERR_UNKNOWN_FILE_EXTENSION', 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX']

export function checkFile(file: string): void {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw usage(`There is no file ${quote(file)}.`)
}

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
  const tsx = /\.[cm]?tsx?$/.test(file) && besideModule(file, 'tsx')
  if (tsx && !process.versions.bun && !process.versions.deno) await import(tsx)
}

export async function loadRegistry(file: string): Promise<Servable> {
  const module = await import(pathToFileURL(resolve(file)).href).catch((error) => {
    if (NEEDS_LOADER.includes(error?.code) && /\.[cm]?tsx?$/.test(file)) {
      throw usage(
        `Node ${process.versions.node} cannot import ${file} by itself. Run "npm install --save-dev tsx", then try again.`,
      )
    }
    throw new Failure(Exit.failed, `Cannot load ${file}: ${error}${placeOf(error)}`)
  })
  // A module that was compiled to CommonJS has its default export one level down.
  const registry = [module.default, module.default?.default].find((value) => value?.[Symbol.for('pipit-mcp.core')])
  if (registry) return registry
  throw usage(`${file} must "export default" a Registry. If it is a server that starts itself, run it with node.`)
}

/** The first line of the stack that is in the author's own code. */
function placeOf(error: Error | undefined): string {
  const places = String(error?.stack).match(/(file:\/\/)?(\b[A-Z]:)?[/\\][^\s()]+:\d+/g) ?? []
  const own = places.find(
    (place) => /^(file:|[A-Z]:)|\.[cm]?[jt]sx?:/.test(place) && !/node_modules|[/\\]dist[/\\]/.test(place),
  )
  return own ? ` (${own})` : ''
}

/** A registry is served by the copy of the package that made it, which a global command is not. */
export function serversFor(file: string): Promise<typeof import('../../node/index.ts')> {
  const own = besideModule(file, 'pipit-mcp/node')
  return own ? import(own) : import('../../node/index.ts')
}
