import { type CompleteResult, defineTool, ErrorCode, type Fields, type Item, ServerError } from '../../index.ts'
import { asOurs } from './calls/results.ts'
import type { Pool } from './pool.ts'
import type { Upstream } from './upstream/upstream.ts'

type Complete = NonNullable<Item['complete']>

/** The extension by which a server says that it completes the arguments of tools. */
const TOOL_COMPLETION = 'pipit-mcp/toolCompletion'
const FIRST_WITH_CONTEXT = '2025-06-18'
const NO_SUGGESTIONS: CompleteResult = { completion: { values: [], total: 0, hasMore: false } }

/** Asks the upstream for suggestions. If it has no completion, a tool's come from the values that its schema lists. */
export function completerFor(pool: Pool, ref: { type: string } & Fields, inputSchema?: Fields): Complete {
  let fromSchema: Complete | undefined
  return async (params, ex) => {
    const upstream = pool.for(ex)
    const token = await upstream.tokenFor(ex)
    try {
      await upstream.ready()
      if (mayComplete(upstream, ref.type)) {
        const context = String(upstream.client.revision) >= FIRST_WITH_CONTEXT ? params.context : undefined
        const sent = { ref, argument: params.argument, context, _meta: ex.meta }
        const { completion, _meta } = asOurs(
          await upstream.send('completion/complete', sent, { onAbort: ex.onAbort, token }),
        )
        return { completion, _meta } as CompleteResult
      }
    } catch (error) {
      if (!(error instanceof ServerError && error.code === ErrorCode.MethodNotFound)) throw upstream.explain(error)
    }
    fromSchema ??= schemaCompleter(inputSchema)
    return fromSchema(params, ex)
  }
}

function mayComplete({ client: { capabilities, revision } }: Upstream, type: string): boolean {
  if (type === 'ref/tool') return TOOL_COMPLETION in { ...capabilities.experimental, ...capabilities.extensions }
  // The first revision has completion, but no capability that says so.
  return capabilities.completions !== undefined || revision === '2024-11-05'
}

function schemaCompleter(input: Fields | undefined): Complete {
  try {
    return (input && defineTool('proxied', { input }, () => undefined).complete) ?? (() => NO_SUGGESTIONS)
  } catch {
    // The upstream may accept a schema that we would refuse.
    return () => NO_SUGGESTIONS
  }
}
