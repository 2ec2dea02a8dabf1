import type { IncomingMessage } from 'node:http'
import { PassThrough, pipeline, type Transform } from 'node:stream'
import zlib from 'node:zlib'

const GZIP_MARK = 0x1f

/** The body is decoded piece by piece, so the reader's limit holds for what it expands to. */
export async function readEncoded(
  message: IncomingMessage,
  encoding: string,
  take: (chunk: Uint8Array) => void,
): Promise<void> {
  const chunks: AsyncIterableIterator<Buffer> = message[Symbol.asyncIterator]()
  const { value: first } = await chunks.next()
  if (!first) return
  const decoder = decoderFor(encoding.trim().toLowerCase(), first[0])
  decoder.write(first)
  try {
    for await (const chunk of pipeline(chunks, decoder, () => {})) take(chunk)
  } finally {
    message.destroy()
  }
}

function decoderFor(encoding: string, firstByte: number): Transform {
  // Some servers send "deflate" without its zlib header, whose first byte ends in 8 (RFC 1950).
  if (encoding === 'deflate' && (firstByte & 0x0f) !== 8 && firstByte !== GZIP_MARK) return zlib.createInflateRaw()
  if (/^(gzip|x-gzip|deflate)$/.test(encoding)) return zlib.createUnzip()
  return encoding === 'br' ? zlib.createBrotliDecompress() : new PassThrough()
}
