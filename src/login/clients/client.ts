/** A program that asks to act for people. */
export interface OAuthClient {
  id: string
  /** As the client gave it, unless the author registered it. */
  name: string
  source: 'author' | 'document' | 'registration'
  redirectUris: readonly string[]
  /** Absent for a public client. */
  secretHash?: string | undefined
}

const LONGEST_NAME = 80

/** A client's name for the consent page, without the characters that could hide or reorder the text around it. */
export function displayName(name: unknown): string | undefined {
  if (typeof name !== 'string') return undefined
  const letters = [
    ...name
      .replace(/\p{Cf}/gu, '')
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .replace(/(\p{M}{3})\p{M}+/gu, '$1')
      .trim(),
  ]
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME).join('')}…` : letters.join('') || undefined
}
