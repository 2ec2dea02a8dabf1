// The extension's wire shapes, which server and client share.
import type { CallToolResult, InputRequest, JsonRpcError, Progress } from '../../index.ts'

export const TASKS = 'io.modelcontextprotocol/tasks'
/** The protocol gives a task only a `statusMessage`, so the numbers of its progress go in `_meta`. */
export const PROGRESS = 'pipit-mcp/progress'

export type TaskState =
  | { status: 'working' | 'cancelled' }
  | { status: 'input_required'; inputRequests: Record<string, InputRequest> }
  | { status: 'completed'; result: CallToolResult }
  | { status: 'failed'; error: JsonRpcError }

/** A task, as `tasks/get` and `notifications/tasks` give it. A tool's own failure is `completed`, with `isError`. */
export type Task = TaskState & {
  taskId: string
  statusMessage?: string
  createdAt: string
  lastUpdatedAt: string
  /** How long after `createdAt` it is kept at least. */
  ttlMs: number | null
  pollIntervalMs?: number
  _meta?: { [PROGRESS]?: Progress }
}

export function hasEnded({ status }: TaskState): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled'
}
