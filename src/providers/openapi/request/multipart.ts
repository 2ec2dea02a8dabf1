// Files in arguments, and multipart bodies (RFC 7578). `FormData` cannot give a type to a part that is not a file, and
// it changes the line ends of text.
import { fromBase64, Gathered, ToolError } from '../../../index.ts'

type Bytes = Uint8Array<ArrayBuffer>

export interface Part {
  readonly name: string
  readonly data: string | Bytes
  readonly filename?: string | undefined
  readonly type?: string | undefined
}

const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)?([^,]{0,1000}),/i
const encoder = new TextEncoder()

/** Reads Base64, or a `data:` URL, which can also give a media type and a `name`. */
export function readFileArgument(
  value: unknown,
  argument: string,
): { data: Bytes; type: string | undefined; name: string | undefined } {
  const text = String(value)
  const [head = '', type, parameters = ';base64'] = DATA_URL.exec(text) ?? []
  try {
    const [, name] = /;(?:file)?name=([^;]+)/i.exec(parameters) ?? []
    const payload = text.slice(head.length)
    const data = /;base64$/i.test(parameters) ? fromBase64(payload) : encoder.encode(decodeURIComponent(payload))
    return { data, type, name: name && decodeURIComponent(name) }
  } catch {
    throw new ToolError(`"${argument}" is a file, so it must be Base64 or a data: URL such as data:text/plain,Hello.`)
  }
}

export function multipart(mediaType: string, parts: readonly Part[]): { type: string; data: Bytes } {
  const boundary = `pipit-${crypto.randomUUID()}`
  const whole = new Gathered()
  /** Text that is yet to be encoded, which is done once for all the parts between two files. */
  let text = ''
  for (const { name, data, filename, type } of parts) {
    text += `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`
    if (filename !== undefined) text += `; filename=${quoted(filename)}`
    if (type !== undefined) text += `\r\nContent-Type: ${type.replace(/[\r\n]/g, '')}`
    if (typeof data === 'string') text += `\r\n\r\n${data}\r\n`
    else {
      whole.add(encoder.encode(`${text}\r\n\r\n`))
      whole.add(data)
      text = '\r\n'
    }
  }
  whole.add(encoder.encode(`${text}--${boundary}--\r\n`))
  return { type: `${mediaType}; boundary=${boundary}`, data: whole.takeBytes() }
}

function quoted(name: string): string {
  return `"${name.replace(/["\\\r\n]/g, encodeURIComponent)}"`
}
