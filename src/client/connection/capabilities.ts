// What the client says of itself, in the terms of one revision.
import type { Revision } from '../../protocol/revisions.ts'
import {
  type ClientCapabilities,
  type Fields,
  type Implementation,
  LOG_LEVELS,
  type LogLevel,
  META,
} from '../../protocol/types.ts'
import type { Settings } from '../options.ts'
import { VERSION } from '../version.ts'

const DEFAULT_INFO: Implementation = { name: 'pipit-mcp', version: VERSION }

export function infoFor(revision: Revision, { info = DEFAULT_INFO }: Settings): Implementation {
  if (revision.icons) return info
  const { name, version, title } = info
  return revision.titles ? { name, version, title } : { name, version }
}

export function capabilitiesFor(revision: Revision, options: Settings): ClientCapabilities {
  const { roots, sampling, elicitation, extensions, ...capabilities } = options.capabilities ?? {}
  const declared: ClientCapabilities = capabilities
  const { onRequest } = options
  if (options.roots || (onRequest && roots)) declared.roots = revision.modern ? {} : (roots ?? {})
  if (options.onSample || (onRequest && sampling)) declared.sampling = (revision.samplingTools && sampling) || {}
  if ((options.onAsk || (onRequest && elicitation)) && revision.elicitation !== 'none') {
    declared.elicitation = revision.elicitation === 'rich' ? (elicitation ?? { form: {}, url: {} }) : {}
  }
  const added = (options.extensions ?? []).flatMap(({ id, settings, modernOnly }) =>
    id && (revision.modern || !modernOnly) ? [[id, settings ?? {}]] : [],
  )
  if (extensions || added.length > 0) {
    declared.extensions = { ...extensions, ...Object.fromEntries(added) }
  }
  return declared
}

export function wantsLogs({ onLog, logLevel }: Settings): boolean {
  return onLog !== undefined || logLevel !== undefined
}

export const DEFAULT_LOG_LEVEL = 'info'

/** False where either level is absent or unknown. */
export function isLessSevere(level: LogLevel, than: LogLevel | undefined): boolean {
  return than !== undefined && LOG_LEVELS.includes(level) && LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(than)
}

/** The `_meta` by which a modern request stands alone. */
export function envelopeFor(
  revision: Revision,
  options: Settings,
  capabilities = capabilitiesFor(revision, options),
): Fields {
  return {
    [META.protocolVersion]: revision.version,
    [META.clientCapabilities]: capabilities,
    [META.clientInfo]: infoFor(revision, options),
    ...(wantsLogs(options) && { [META.logLevel]: options.logLevel ?? DEFAULT_LOG_LEVEL }),
  }
}
