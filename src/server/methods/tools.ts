import { invalidParams } from '../../protocol/errors.ts'
import type { CallToolResult, Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import type { Compiled } from '../../schema/schema.ts'
import type { Call } from '../call.ts'
import type { ToolItem } from '../catalog/item.ts'
import { isMarked, partsOf, toBlock, toJsonText } from '../content.ts'
import { ToolError } from '../errors.ts'
import { downgradeToolResult } from '../legacy/translate.ts'
import { type Method, objectParam, stringParam, usable } from './method.ts'

function target(params: Fields, call: Call): ToolItem {
  return usable('tool', call.core.catalog.tool, stringParam(params, 'name'), call)
}

export const callTool: Method = {
  capability: 'tools',
  target,
  downgrade: downgradeToolResult,
  run(params, call) {
    const tool = target(params, call)
    return andThen(tool.input.validate(objectParam(params, 'arguments')), (input) => {
      if (input.problem !== undefined) {
        const message = `Invalid arguments for tool "${tool.key}": ${input.problem}`
        throw call.peer.revision.argumentErrorsAreResults ? new ToolError(message) : invalidParams(message)
      }
      const value = call.core.extensions.runTool(tool, input.value as Fields, call)
      return andThen(adopt(value), (value) => toResult(tool, value))
    })
  },
}

function toResult({ key, output }: ToolItem, value: unknown): Awaitable<CallToolResult> {
  const whole: Partial<CallToolResult> | undefined = isMarked(value, 'result') ? value.value : undefined
  if (!output || whole?.isError) return whole ? withText(whole) : { content: partsOf(value).map(toBlock) }
  return andThen(validOutput(output, whole ? whole.structuredContent : value, `tool "${key}"`), (structuredContent) =>
    withText({ ...whole, structuredContent }),
  )
}

/** Clients that know nothing of structured content read its JSON from a text block. */
function withText(result: Partial<CallToolResult>): CallToolResult {
  const { structuredContent: value, content = value === undefined ? [] : [{ type: 'text', text: asText(value) }] } =
    result
  return { ...result, content }
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : toJsonText(value)
}

/** A value that breaks its own schema is the author's mistake, so the caller is told nothing of it. */
export function validOutput(output: Compiled, value: unknown, where: string): Awaitable<unknown> {
  return andThen(output.validate(value), (checked) => {
    if (checked.problem === undefined) return checked.value
    throw new TypeError(`${where} gave a value that breaks its schema: ${checked.problem}`)
  })
}
