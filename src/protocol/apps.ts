// What MCP Apps puts on the wire. Mounts and hosts read it, whoever made the app.
// https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx
import type { Fields } from './types.ts'

/** The extension's id. */
export const APPS = 'io.modelcontextprotocol/ui'

/** Pipit's own `_meta` key. On a mounted tool that has an app, it holds all that its mounts put before its name. */
export const NAME_PREFIX = 'pipit-mcp/prefix'

type Entry = { readonly _meta?: Fields | undefined }

/** The URI of the app that shows a tool's calls. Early servers give it under a key that is now deprecated. */
export function appUriOf({ _meta }: Entry): string | undefined {
  const uri = (_meta?.ui as Fields | undefined)?.resourceUri ?? _meta?.['ui/resourceUri']
  return typeof uri === 'string' ? uri : undefined
}

/** Whether a tool is meant for this caller. One that does not say is meant for both. */
export function isMeantFor(caller: 'model' | 'app', { _meta }: Entry): boolean {
  const visibility = (_meta?.ui as Fields | undefined)?.visibility
  return visibility === undefined || (Array.isArray(visibility) && visibility.includes(caller))
}

/** What goes before the name of each tool that this tool's app calls. */
export function namePrefixOf({ _meta }: Entry): string {
  const prefix = _meta?.[NAME_PREFIX]
  return typeof prefix === 'string' ? prefix : ''
}
