/** What one revision of the protocol has. Code asks this table; it never compares dates. */
export interface Revision {
  readonly version: ProtocolVersion
  /** No handshake and no session: each request describes its client, and questions come back as results. */
  readonly modern: boolean
  /** Its HTTP transport is Streamable HTTP, not HTTP+SSE. */
  readonly streamable: boolean
  /** HTTP requests carry `MCP-Protocol-Version`. */
  readonly versionHeader: boolean
  readonly batches: boolean
  /** A stream opens with an empty event that gives an id to resume from, and the server may then drop it. */
  readonly primesStreams: boolean
  readonly audio: boolean
  readonly resourceLinks: boolean
  readonly toolAnnotations: boolean
  /** `title` and `_meta` on items and content, and `lastModified`. */
  readonly titles: boolean
  /** `icons`, and a server's `description` and `websiteUrl`. */
  readonly icons: boolean
  readonly structuredOutput: 'none' | 'objects' | 'any'
  /** Rejected tool arguments are an `isError` result, not a protocol error. */
  readonly argumentErrorsAreResults: boolean
  readonly progressMessage: boolean
  readonly completionsCapability: boolean
  readonly completionContext: boolean
  /** `rich` adds URL mode, defaults, titled and multiple choices. */
  readonly elicitation: 'none' | 'forms' | 'rich'
  /** Sampling takes tools, and several content blocks in a message. */
  readonly samplingTools: boolean
}

/** The name of a revision of the protocol, which is its date. */
export type ProtocolVersion = '2024-11-05' | '2025-03-26' | '2025-06-18' | '2025-11-25' | '2026-07-28'

const november2024: Revision = {
  version: '2024-11-05',
  modern: false,
  streamable: false,
  versionHeader: false,
  batches: false,
  primesStreams: false,
  audio: false,
  resourceLinks: false,
  toolAnnotations: false,
  titles: false,
  icons: false,
  structuredOutput: 'none',
  argumentErrorsAreResults: false,
  progressMessage: false,
  completionsCapability: false,
  completionContext: false,
  elicitation: 'none',
  samplingTools: false,
}

const march2025: Revision = {
  ...november2024,
  version: '2025-03-26',
  streamable: true,
  batches: true,
  audio: true,
  toolAnnotations: true,
  progressMessage: true,
  completionsCapability: true,
}

const june2025: Revision = {
  ...march2025,
  version: '2025-06-18',
  versionHeader: true,
  batches: false,
  resourceLinks: true,
  titles: true,
  structuredOutput: 'objects',
  completionContext: true,
  elicitation: 'forms',
}

const november2025: Revision = {
  ...june2025,
  version: '2025-11-25',
  primesStreams: true,
  icons: true,
  argumentErrorsAreResults: true,
  elicitation: 'rich',
  samplingTools: true,
}

const july2026: Revision = {
  ...november2025,
  version: '2026-07-28',
  modern: true,
  primesStreams: false,
  structuredOutput: 'any',
}

/** Every revision, newest first. */
export const REVISIONS: readonly Revision[] = [july2026, november2025, june2025, march2025, november2024]

/** Every revision's name, newest first. */
export const PROTOCOL_VERSIONS: readonly ProtocolVersion[] = REVISIONS.map(({ version }) => version)

export const NEWEST: Revision = july2026
export const NEWEST_LEGACY: Revision = november2025

/** The row for a version as it came over the wire, if it is one that we speak. */
export function findRevision(version: unknown, among: readonly Revision[] = REVISIONS): Revision | undefined {
  for (const revision of among) if (revision.version === version) return revision
  return undefined
}
