// Turns the API's answer into a tool's result.
import { audio, embed, image, redact, result } from '../../../index.ts'
import { essenceOf, isTextType } from '../document/media-types.ts'
import type { Answer } from './send.ts'

const ERROR_CHARACTERS = 2000
/** What is shown of an answer that has no body, or is an error. */
const SUCCESS_HEADERS = ['location', 'content-type', 'etag', 'last-modified', 'allow']
const ERROR_HEADERS = ['retry-after']

const utf8 = new TextDecoder()

/** JSON is passed on as the text that came, so no number changes and no answer is refused for its shape. */
export function resultOf(answer: Answer, secrets: readonly string[]): unknown {
  const { status, bytes, url } = answer
  const mediaType = answer.header('content-type') ?? ''
  const isText = isTextType(mediaType) || /charset=/i.test(mediaType) || (mediaType === '' && !bytes.includes(0))
  const essence = essenceOf(mediaType) || 'application/octet-stream'
  if (status >= 300) {
    const body = isText ? redact(decoded(bytes, mediaType).trim(), secrets) : ''
    const shown = body.length > ERROR_CHARACTERS ? `${body.slice(0, ERROR_CHARACTERS)}…` : body
    const text = `${redact(headOf(answer, ERROR_HEADERS), secrets)}\n\n${shown}`.trim()
    return result({ isError: true, content: [{ type: 'text', text }] })
  }
  if (bytes.length === 0) return redact(headOf(answer, SUCCESS_HEADERS), secrets)
  if (/^image\/(?!svg)/.test(essence)) return image(bytes, essence)
  if (essence.startsWith('audio/')) return audio(bytes, essence)
  // Some frameworks add a charset to every type.
  if (isText && !/pdf|zip|octet-stream|^video/.test(essenceOf(mediaType))) return decoded(bytes, mediaType)
  return embed(redact(url.origin + url.pathname, secrets), bytes, { mimeType: essence })
}

function headOf(answer: Answer, names: string[]): string {
  const lines = names.filter((name) => answer.header(name)).map((name) => `${name}: ${answer.header(name)}`)
  return [`HTTP ${answer.status}`, ...lines].join('\n')
}

function decoded(bytes: Uint8Array, mediaType: string): string {
  const [, charset = 'utf-8'] = /charset="?([\w-]+)/i.exec(mediaType) ?? []
  try {
    return (/^utf-?8$/i.test(charset) ? utf8 : new TextDecoder(charset)).decode(bytes)
  } catch {
    return utf8.decode(bytes)
  }
}
