// A host may put a titled suggestion into a URI as it stands, with slashes and question marks in its title. So titles come
// off before the URI is routed, and the bare URI then meets every rule that it would have met had it been sent.
import { mayHoldTitles, replaceTitledInUri } from '../../protocol/titled-text.ts'
import type { UriTemplate, Variables } from '../../uri-template/template.ts'

/** The template that a URI fits, and which of its variables are completed by the author's code. */
export interface TitledMatch {
  readonly template: UriTemplate
  readonly variables: Variables
  hasSource(name: string): boolean
}

/** `uri` with the bare value in place of each titled suggestion that is the whole of a variable with a source. */
export function withoutTitles(uri: string, match: (uri: string) => TitledMatch | undefined): string {
  if (!mayHoldTitles(uri)) return uri
  const markerAt = (place: number): string => `⟦${place}⟧`
  let count = 0
  const found = match(replaceTitledInUri(uri, () => encodeURIComponent(markerAt(count++))))
  if (!found) return uri

  const { template, variables, hasSource } = found
  const spellings = new Map<string, (value: string) => string>()
  for (const name of template.variables.filter(hasSource)) {
    const keepsSlashes = !template.expand({ [name]: '/' }).includes('%2F')
    const spell = (value: string): string => {
      const encoded = encodeURIComponent(value)
      return keepsSlashes ? encoded.replaceAll('%2F', '/') : encoded
    }
    for (const member of [variables[name] ?? []].flat()) spellings.set(member, spell)
  }
  count = 0
  return replaceTitledInUri(uri, (value, written) => spellings.get(markerAt(count++))?.(value) ?? written)
}
