import { quote } from '../../protocol/errors.ts'
import { readJson, writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import {
  encodeHeaderValue,
  type MirroredParam,
  mirroredParams,
  mirroredValue,
} from '../../protocol/mirrored-headers.ts'
import type { CallToolResult, Fields, Tool } from '../../protocol/types.ts'
import type { Compiled } from '../../schema/schema.ts'
import { ClientError, invalidResponse } from '../errors.ts'

interface KnownTool {
  mirrored: MirroredParam[]
  /** Kept as text, so that a caller who edits the listing cannot change it. */
  outputSchema: string | undefined
  output?: Promise<Compiled>
}

/** What the latest listing said about calling each tool: which arguments go in headers, and what comes back. */
export class ToolIndex {
  /** The tools may have changed. The listing is still used, but is no grounds for failing a call. */
  isOutdated = false
  #known = new Map<string, KnownTool>()

  markOutdated(): void {
    this.isOutdated = true
  }

  /** Takes in a whole listing, and returns it without the tools whose header marks break the rules. */
  learn(tools: Tool[], mirrors: boolean, dropped: (error: Error) => void): Tool[] {
    const before = this.#known
    this.#known = new Map()
    this.isOutdated = false
    return tools.filter(({ name, inputSchema, outputSchema }) => {
      try {
        const text = isObject(outputSchema) ? writeJson(outputSchema) : undefined
        const output = before.get(name)?.outputSchema === text ? before.get(name)?.output : undefined
        this.#known.set(name, { mirrored: mirrors ? mirroredParams(inputSchema) : [], outputSchema: text, output })
        return true
      } catch (error) {
        dropped(invalidResponse(`The tool ${quote(name)} is left out: ${(error as Error).message}`))
        return false
      }
    })
  }

  mirror(name: string, args: unknown, headers: Record<string, string>, inputSchema?: Fields): void {
    for (const param of inputSchema ? mirroredParams(inputSchema) : (this.#known.get(name)?.mirrored ?? [])) {
      const value = mirroredValue(args, param)
      if (value !== undefined && typeof value !== 'object') headers[param.header] = encodeHeaderValue(value as string)
    }
  }

  /** The tool's output schema, if it is known to have one. Rejects where that cannot be used. */
  output(name: string): Promise<Compiled> | undefined {
    const known = this.#known.get(name)
    if (known?.outputSchema === undefined) return undefined
    known.output ??= compile(readJson(known.outputSchema) as Fields, name)
    return known.output
  }
}

async function compile(schema: Fields, name: string): Promise<Compiled> {
  const { compileRemoteOutput } = await import('../../schema/schema.ts')
  try {
    return compileRemoteOutput(schema, `tool ${quote(name)}`)
  } catch (cause) {
    throw new ClientError('invalid-output', `The server's schema cannot be used. ${(cause as Error).message}`, {
      cause,
    })
  }
}

/** What is wrong with a result by the tool's schema, if anything. */
export async function outputProblem(result: CallToolResult, output: Compiled | undefined): Promise<string | undefined> {
  if (!output || result.isError) return undefined
  if (result.structuredContent === undefined) return 'It has no structuredContent.'
  return (await output.validate(result.structuredContent)).problem
}
