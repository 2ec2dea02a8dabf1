import { extname } from 'node:path'
import mime from 'mime'

/** Source code, whose extensions the registry of media types lacks, or gives to something else (`.ts` is video there). */
const SOURCE_CODE = new Map([
  ...['.ts', '.tsx', '.mts', '.cts'].map((extension) => [extension, 'text/typescript'] as const),
  ['.py', 'text/x-python'],
  ['.rs', 'text/x-rust'],
  ['.go', 'text/x-go'],
  ['.rb', 'text/x-ruby'],
])

/** Formats that no reader wants as text, even when their bytes happen to be valid UTF-8. */
const BINARY = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/pdf$)/

/** The type that a path's extension stands for, if any. */
export function mediaTypeOf(path: string): string | undefined {
  const extension = extname(path).toLowerCase()
  return SOURCE_CODE.get(extension) ?? mime.getType(extension) ?? undefined
}

export function isBinaryType(mimeType: string | undefined): boolean {
  return BINARY.test(mimeType ?? '')
}
