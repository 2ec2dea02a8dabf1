import { ErrorCode, quote } from '../../protocol/errors.ts'
import type { CallToolResult, Fields } from '../../protocol/types.ts'
import { checkOptions } from '../../runtime/options.ts'
import type { Compiled } from '../../schema/schema.ts'
import { ClientError, hasCode } from '../errors.ts'
import type { CallOptions } from '../options.ts'
import type { Dispatch } from './dispatch.ts'
import { listIn } from './pages.ts'
import { outputProblem, type ToolIndex } from './tool-index.ts'

export type CallTool = (name: string, args: unknown, options: CallOptions | undefined) => Promise<CallToolResult>

interface Caller {
  request: Dispatch
  listTools(options: CallOptions): Promise<unknown>
  isModern(): boolean
  optionNames: Record<string, true>
}

/** Calls a tool by what its latest listing says, and lists the tools again where that listing proves outdated. */
export function createCallTool(client: Caller, tools: ToolIndex): CallTool {
  return async (name, args, options) => {
    checkOptions('callTool', options, client.optionNames)
    const params = { name, arguments: args }
    // A schema that cannot be used is found out before the tool has any effect.
    const loading = tools.output(name)?.catch(() => latestOutput(name, options))
    const output = loading && (await loading)
    let raw: Fields
    try {
      raw = await client.request('tools/call', params, options)
    } catch (error) {
      // The server refused before running anything: its listing says which arguments it wants in headers.
      if (!hasCode(error, ErrorCode.HeaderMismatch) || error.status !== 400) throw error
      await listToolsAgain(options)
      raw = await client.request('tools/call', params, options)
    }
    raw.content ??= []
    listIn(raw, 'content', 'tools/call')
    const result = raw as unknown as CallToolResult
    // An extension's kind of result, such as a task's handle, is not the tool's output.
    if (client.isModern() && (raw.resultType ?? 'complete') !== 'complete') return result
    if (!output || !(await outputProblem(result, output))) return result

    const problem = await outputProblem(result, await latestOutput(name, options))
    if (!problem) return result
    throw new ClientError('invalid-output', `The result of tool ${quote(name)} breaks its outputSchema. ${problem}`)
  }

  function listToolsAgain({ signal, timeoutMs, totalTimeoutMs }: CallOptions = {}): Promise<unknown> {
    return client.listTools({ signal, timeoutMs, totalTimeoutMs, cache: false })
  }

  /** Asked before a tool's output schema fails a call, since the tool may have changed after it was listed. */
  async function latestOutput(name: string, options: CallOptions | undefined): Promise<Compiled | undefined> {
    await listToolsAgain(options).catch(() => options?.signal?.throwIfAborted())
    return tools.isOutdated ? undefined : tools.output(name)
  }
}
