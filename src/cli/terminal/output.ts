// Results, on stdout.
import { fstatSync } from 'node:fs'
import type { ContentBlock } from '../../index.ts'
import { writeIndentedJson, writeJson } from '../../protocol/json.ts'
import type { Options } from '../command.ts'
import { Exit, Failure } from '../failure.ts'
import { manyLines } from './printable.ts'
import { clearProgress } from './status.ts'

/** A reader that has had enough, as `head` has, is no failure. */
export function print(data: string | Uint8Array): Promise<void> {
  clearProgress()
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === 'EPIPE') resolve()
      else reject(new Failure(Exit.failed, `Cannot write the output (${error.code}).`))
    })
  })
}

export function printJson(value: unknown): Promise<void> {
  return print(`${manyLines(writeIndentedJson(value))}\n`)
}

/**
 * A file gets content exactly. A pipe may end at a terminal, so it does only with `--raw`.
 * With `roles`, each block follows the name of its speaker.
 */
export function printContent(blocks: ContentBlock[], { raw }: Options, roles?: string[]): Promise<void> {
  const isExact = raw || fstatSync(process.stdout.fd).isFile()
  const [only] = blocks.length === 1 && isExact && !roles ? blocks : []
  const body = only && (only.type !== 'text' || raw) ? bodyOf(only) : undefined
  if (body !== undefined) return print(body)
  if (isExact && blocks.some((block) => bodyOf(block) instanceof Uint8Array)) {
    throw new Failure(Exit.failed, 'The result has bytes among other content, which one file cannot hold. Use --json.')
  }
  const text = blocks
    .map((block, index) => `${roles ? `${roles[index]}: ` : ''}${describe(block)}`.replace(/(?<!\n)$/, '\n'))
    .join('')
  return print(isExact ? text : manyLines(text))
}

function bodyOf(block: ContentBlock): string | Uint8Array | undefined {
  const { text, blob, data } = (block.type === 'resource' ? block.resource : block) as Record<string, unknown>
  const base64 = blob ?? data
  if (typeof base64 === 'string') return Buffer.from(base64, 'base64')
  return typeof text === 'string' ? text : undefined
}

/** A block's text, or a line in place of what is not text. It is not yet safe to show. */
export function describe(block: ContentBlock): string {
  if (block.type === 'resource_link') return `[link: ${block.uri}]`
  const body = bodyOf(block) ?? writeJson(block)
  if (typeof body === 'string') return body
  const { mimeType = 'binary' } = (block.type === 'resource' ? block.resource : block) as { mimeType?: string }
  return `[${mimeType}, ${body.length.toLocaleString('en')} bytes]`
}
