import type { Revision } from '../../protocol/revisions.ts'
import { type DiscoverResult, META, type ServerCapabilities } from '../../protocol/types.ts'
import type { Core } from '../core.ts'
import type { Method } from './method.ts'

export function capabilitiesOf({ catalog, extensions, notifies }: Core, revision: Revision): ServerCapabilities {
  const has = catalog.capabilities
  return {
    tools: has.has('tools') ? { listChanged: notifies } : undefined,
    prompts: has.has('prompts') ? { listChanged: notifies } : undefined,
    resources: has.has('resources') ? { listChanged: notifies, subscribe: notifies } : undefined,
    completions: has.has('completions') && revision.completionsCapability ? {} : undefined,
    logging: {},
    extensions: extensions.advertised(revision),
  }
}

export const discover: Method = {
  era: 'modern',
  builtIn: true,
  cacheable: true,
  run: (_params, { core, peer }): DiscoverResult => ({
    supportedVersions: core.revisions.map(({ version }) => version),
    capabilities: capabilitiesOf(core, peer.revision),
    instructions: core.options.instructions,
    // Every result is signed with the name and version, so only a fuller description needs saying.
    _meta: core.isDescribed ? { [META.serverInfo]: core.info } : undefined,
  }),
}
