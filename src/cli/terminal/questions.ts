import { confirm } from '@clack/prompts'
import type { ElicitParams, ElicitResult } from '../../index.ts'
import { fieldsOf } from '../../schema/fields.ts'
import { answered, askField } from './form.ts'
import { manyLines, oneLine } from './printable.ts'
import { alone } from './status.ts'

/** Puts a server's question to the person. A URL is shown, and never opened for them. */
export function answer(question: ElicitParams, signal: AbortSignal): Promise<ElicitResult> {
  return alone(async () => {
    const schema = question.mode === 'url' ? {} : question.requestedSchema
    const fields = fieldsOf(schema)
    const link = question.mode === 'url' ? `\nOpen this in your browser: ${oneLine(question.url)}` : ''
    const agrees = await confirm({
      message: `The server asks: ${manyLines(question.message)}${link}`,
      active: fields.length > 0 ? 'Answer' : 'Accept',
      inactive: 'Decline',
      // A stray Enter must not be consent.
      initialValue: fields.some(({ required }) => required),
      output: process.stderr,
      signal,
    })
    if (!answered(agrees, signal)) return { action: 'decline' }

    const content = new Map<string, unknown>()
    for (const field of fields) content.set(field.name, await askField(field, schema, signal))
    return { action: 'accept', content: Object.fromEntries(content) }
  })
}
