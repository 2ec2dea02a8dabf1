import { isUtf8 } from 'node:buffer'
import { constants, open } from 'node:fs/promises'
import { NotFound, type ResourceContents, ToolError } from '../../index.ts'
import { isBinaryType, mediaTypeOf } from './media-type.ts'

/** The path was checked a moment ago. These flags refuse a link, and never wait on a pipe, that has taken its place. */
const FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
const GONE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO'])

interface Place {
  readonly uri: string
  /** The path as it was asked for, whose extension gives the type. */
  readonly path: string
  /** Where that leads, with every link followed. */
  readonly real: string
}

/** UTF-8 goes out as text. Anything else goes out as it is, in Base64. */
export async function readContents({ uri, path, real }: Place, maxBytes: number): Promise<ResourceContents> {
  const bytes = await readRegularFile(real, maxBytes)
  const mimeType = mediaTypeOf(path)
  if (isBinaryType(mimeType) || bytes.includes(0) || !isUtf8(bytes)) {
    return { uri, mimeType: mimeType ?? 'application/octet-stream', blob: bytes.toString('base64') }
  }
  return { uri, mimeType: mimeType ?? 'text/plain', text: new TextDecoder().decode(bytes) }
}

/** The bytes of the regular file at a real path. */
async function readRegularFile(path: string, maxBytes: number): Promise<Buffer> {
  const file = await open(path, FLAGS).catch((error: NodeJS.ErrnoException) => {
    throw GONE.has(error.code ?? '') ? new NotFound() : error
  })
  try {
    const stats = await file.stat()
    if (!stats.isFile()) throw new NotFound()
    if (stats.size > maxBytes) {
      throw new ToolError(`The file has ${stats.size} bytes, and this server's maxBytes for a file is ${maxBytes}.`)
    }
    return await file.readFile()
  } finally {
    await file.close()
  }
}
