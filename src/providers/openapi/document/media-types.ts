import type { BodyFormat } from './operation.ts'

/** A media type in lower case, without its parameters. */
export function essenceOf(mediaType: string): string {
  const end = mediaType.indexOf(';')
  return (end < 0 ? mediaType : mediaType.slice(0, end)).trim().toLowerCase()
}

export function isJsonType(mediaType: string): boolean {
  return /[/+]json$/.test(essenceOf(mediaType))
}

export function isTextType(mediaType: string): boolean {
  const textual = /^text\/|[/+.-](json|xml|yaml|ndjson|jsonl|json-seq|javascript|graphql|sql|csv|toml|jwt|urlencoded)$/
  return textual.test(essenceOf(mediaType))
}

export function formatOf(mediaType: string): BodyFormat {
  const essence = essenceOf(mediaType)
  if (essence === 'application/x-www-form-urlencoded') return 'form'
  if (essence.startsWith('multipart/')) return 'multipart'
  return isJsonType(essence) ? 'json' : isTextType(essence) ? 'text' : 'binary'
}
