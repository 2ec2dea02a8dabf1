import type { Revision } from '../../protocol/revisions.ts'
import {
  type DiscoverResult,
  type Fields,
  type Implementation,
  META,
  type ServerCapabilities,
  TOOL_COMPLETION,
} from '../../protocol/types.ts'
import type { CacheOptions } from '../catalog/declarations.ts'
import type { Capability } from '../catalog/provider.ts'
import { type Method, never } from '../request/method.ts'

/** What a server says of itself, in discovery and in a legacy handshake. */
export interface ServerDescription {
  readonly info: Implementation
  readonly instructions: string | undefined
  readonly revisions: readonly Revision[]
  /** Whether it sends change notifications. */
  readonly notifies: boolean
  offers(capability: Capability): boolean
  extensions(revision: Revision): Record<string, Fields> | undefined
}

export function capabilitiesOf(
  { offers, extensions, notifies }: ServerDescription,
  revision: Revision,
): ServerCapabilities {
  const ours = offers('tools') && offers('completions') ? { [TOOL_COMPLETION]: {} } : undefined
  return {
    tools: offers('tools') ? { listChanged: notifies } : undefined,
    prompts: offers('prompts') ? { listChanged: notifies } : undefined,
    resources: offers('resources') ? { listChanged: notifies, subscribe: notifies } : undefined,
    completions: offers('completions') && revision.completionsCapability ? {} : undefined,
    logging: {},
    extensions: ours && revision.modern ? { ...extensions(revision), ...ours } : extensions(revision),
    // The legacy revisions define no `extensions`, and a server whose author added none keeps to their schemas.
    experimental: revision.modern ? undefined : ours,
  }
}

export function discoverMethod(description: ServerDescription, cache: CacheOptions): Method {
  const { info, instructions, revisions } = description
  // Every result is signed with the name and version, so only a fuller description needs saying.
  const saysMore = Object.values(info).filter((value) => value !== undefined).length > 2
  return {
    era: 'modern',
    cache,
    runsAuthorCode: never,
    run: (_params, _ex, { client }): DiscoverResult => ({
      supportedVersions: revisions.map(({ version }) => version),
      capabilities: capabilitiesOf(description, client.revision),
      instructions,
      _meta: saysMore ? { [META.serverInfo]: info } : undefined,
    }),
  }
}
