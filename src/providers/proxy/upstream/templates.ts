import { defineResource, type ResourceTemplate } from '../../../index.ts'

interface Candidate {
  readonly entry: ResourceTemplate
  readonly start: string
  readonly literalLength: number
  matches?: (uri: string) => unknown
}

/** Finds the upstream's template for a URI. Of thousands, only those that start as a URI does are ever compiled. */
export class Templates {
  /** Those with the most literal text come first. */
  readonly #candidates: Candidate[]

  constructor(entries: readonly ResourceTemplate[]) {
    this.#candidates = entries
      .map((entry) => ({
        entry,
        start: startOf(entry.uriTemplate),
        literalLength: entry.uriTemplate.replace(/\{[^{}]*\}/g, '').length,
      }))
      .sort((one, other) => other.literalLength - one.literalLength)
  }

  find(uri: string): ResourceTemplate | undefined {
    const normal = URL.canParse(uri) ? new URL(uri).href : uri
    const start = startOf(normal)
    // The upstream is sent the URI as it came, so a template is never chosen by resolving a `..`.
    const spellings = normal === uri || /(\.|%2e){2}/i.test(uri) ? [uri] : [uri, normal]
    return this.#candidates.find((candidate) => {
      if (!start.startsWith(candidate.start) && !candidate.start.startsWith(start)) return false
      candidate.matches ??= matcherOf(candidate.entry)
      return spellings.some((spelling) => candidate.matches?.(spelling))
    })?.entry
  }
}

/** The scheme and the first whole segments of a URI or template, as far as they have no other spelling than their case. */
function startOf(text: string): string {
  const [start = ''] = /^[\w+.-]+:(?:(?:[\w~-][\w.~-]*)?\/){0,8}/.exec(text) ?? []
  return start.toLowerCase()
}

function matcherOf({ uriTemplate }: ResourceTemplate): (uri: string) => unknown {
  try {
    const made = defineResource(uriTemplate, {}, () => undefined)
    if ('at' in made) return made.at
  } catch {
    // A template that is no RFC 6570 is still listed, and its URIs are then unlisted ones.
  }
  return () => false
}
