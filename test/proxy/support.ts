import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'
import { serve, stdio } from 'pipit-mcp/node'
import { onTestFinished } from 'vitest'

export const MODERN = '2026-07-28'
export const LEGACY = '2025-11-25'
export const ERAS = [MODERN, LEGACY] as const

export const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url))
export const program = (file: string, ...args: string[]) => ({
  command: process.execPath,
  args: [beside(file), ...args],
})
export const deskProgram = (revision = MODERN) => stdio(program('desk-stdio.js', revision))

export async function served(registry, options = {}) {
  const server = await serve(registry, { port: 0, drainMs: 100, ...options })
  onTestFinished(() => server.close())
  return server
}

export function clientOf(target, options = {}) {
  const client = new Client(target, options)
  onTestFinished(() => client.close())
  return client
}

export const textOf = async (client, name, args = {}, options = {}) =>
  (await client.callTool(name, args, options)).content[0]?.text
export const jsonOf = async (client, name, args = {}) => JSON.parse(await textOf(client, name, args))
export const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name)

export async function statesOf(client) {
  const { resources } = await client.listResources({ meta: { 'pipit-mcp/upstreams': true } })
  return resources.flatMap(({ _meta }) => _meta?.['pipit-mcp/upstream'] ?? [])
}

export function isRunning(pid: number | string) {
  try {
    return process.kill(Number(pid), 0)
  } catch {
    return false
  }
}
