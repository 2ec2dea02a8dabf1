import type { Item, Resource, ResourceTemplate } from '../../index.ts'
import type { Listing } from './upstream/listing.ts'

const SCHEME = /^([a-z][a-z\d+.-]*):\/\//i
/** Hosts open these by themselves, so they are an upstream's own only if it lists some. */
const OPENED_BY_HOSTS = /^(https?|file)$/

interface ResourceMaker {
  unlisted(entry: Resource, template: ResourceTemplate | undefined): Item
}

/** The resource at a URI: a listed one, else one that a template matches, else one that the upstream may still have. */
export function findResource(uri: string, listed: Listing, templates: Listing, items: ResourceMaker): Item | undefined {
  const known = listed.get(uri)
  if (known) return known
  const template = templates.templateFor(uri)
  if (template) return items.unlisted({ ...template, uri }, template)
  const scheme = SCHEME.exec(uri)?.[1]?.toLowerCase()
  if (!scheme) return undefined
  const mayHave = !OPENED_BY_HOSTS.test(scheme) || (scheme === 'file' && [listed, templates].some(hasFiles))
  return mayHave ? items.unlisted({ uri, name: uri }, undefined) : undefined
}

function hasFiles(listing: Listing): boolean {
  return listing.keys().some((key) => key.startsWith('file:'))
}
