import {
  type CallOptions,
  type CallToolResult,
  type Client,
  ClientError,
  type ClientExtension,
  ErrorCode,
  type ExtensionContext,
  type Fields,
  isTransient,
  type Result,
  ServerError,
} from '../../index.ts'
import { Questions } from './questions.ts'
import { PROGRESS, TASKS, type Task } from './task.ts'

declare module '../../index.ts' {
  interface CallOptions {
    /** If the server makes the call a task: `'follow'` (default) waits for its result, `'handle'` returns at once. */
    task?: 'follow' | 'handle' | undefined
  }
  interface CallToolResult<Structured> {
    /** With the option `task: 'handle'`, the task that the call became. There is then no content yet. */
    task?: TaskHandle
  }
}

/** A task on the server. Keep `id` to come back to it with `openTask`, from any client of the same principal. */
export interface TaskHandle {
  readonly id: string
  get(options?: CallOptions): Promise<Task>
  /** Follows it to its end, putting its questions to the client's handlers. Aborting the signal cancels it. */
  result(options?: CallOptions): Promise<CallToolResult>
  /** Answers some or all of its `inputRequests`, by their keys. */
  answer(inputResponses: Fields, options?: CallOptions): Promise<void>
  cancel(options?: CallOptions): Promise<void>
}

/** The task that a call was waiting for has been cancelled by somebody else. */
export class TaskCancelled extends Error {
  override readonly name: string = 'TaskCancelled'
}

const DEFAULT_POLL_MS = 1000
const SHORTEST_POLL_MS = 10
/** How long a server may be out of reach, unless the call has a `timeoutMs`. */
const PATIENCE_MS = 60_000
const CANCEL_MS = 2000

/** For a client's `extensions`: lets servers run its tool calls as tasks, and has `callTool` follow them. */
export function taskClient(): ClientExtension {
  return {
    id: TASKS,
    modernOnly: true,
    nameParams: { 'tasks/get': 'taskId', 'tasks/update': 'taskId', 'tasks/cancel': 'taskId' },
    resultTypes: ['task'],
    callOptions: ['task'],
    async around({ method, params }, next, context) {
      const { client, options } = context
      if (method === 'tasks/get' && options.task === 'follow') return follow(String(params.taskId), context)
      const result = await next()
      if (result.resultType !== 'task') return result
      if (method !== 'tools/call' || typeof result.taskId !== 'string') {
        throw new ClientError('invalid-response', `The result of ${method} is no valid task.`)
      }
      if (options.task !== 'handle') return follow(result.taskId, context, result as unknown as Task)
      return { resultType: 'task', content: [], task: openTask(client, result.taskId) }
    },
  }
}

/** The handle of a task whose id is known. The client needs `taskClient()`. */
export function openTask<Server>(client: Client<Server>, id: string): TaskHandle {
  const needs = { id: TASKS, name: 'taskClient()' }
  const send = <T>(method: string, options: CallOptions | undefined, params?: Fields): Promise<T> =>
    (client as Client).request(method, { taskId: id, ...params }, { ...options, needs }) as Promise<T>
  return {
    id,
    get: (options) => send('tasks/get', { ...options, task: undefined }),
    result: (options) => send('tasks/get', { ...options, task: 'follow' }),
    answer: async (inputResponses, options) => void (await send('tasks/update', options, { inputResponses })),
    cancel: async (options) => void (await send('tasks/cancel', options)),
  }
}

/** A call that gives up on its own task cancels it, since nobody else has the id. */
async function follow(id: string, context: ExtensionContext, seed?: Task): Promise<Result> {
  const handle = openTask(context.client, id)
  const questions = new Questions(context)
  let task: Task
  try {
    task = await poll(handle, context, questions, seed).finally(() => questions.show({}))
  } catch (error) {
    if (seed || context.options.signal?.aborted) await handle.cancel({ timeoutMs: CANCEL_MS }).catch(() => {})
    throw error
  }
  if (task.status === 'cancelled') throw new TaskCancelled('The task was cancelled before it was done.')
  if (task.status === 'completed' && task.result instanceof Object) return task.result
  if (task.status === 'failed' && typeof task.error?.code === 'number') throw new ServerError(task.error)
  throw new ClientError('invalid-response', 'A task ended with neither a "result" nor an "error".')
}

/** Gives the task once it is neither working nor asking. Polling goes on during a question, which others may settle. */
async function poll(handle: TaskHandle, context: ExtensionContext, questions: Questions, seed?: Task): Promise<Task> {
  const { signal, timeoutMs, totalTimeoutMs = Number.POSITIVE_INFINITY } = context.options
  const deadline = questions.now() + totalTimeoutMs
  const leftMs = (): number => (questions.isAsking ? Number.POSITIVE_INFINITY : deadline - questions.now())
  const pause = async (ms: number, until?: Promise<void>): Promise<void> => {
    await context.sleep(Math.max(0, Math.min(ms, leftMs())), until)
    if (leftMs() > 0) return
    throw new ClientError('timeout', `The task did not finish within ${totalTimeoutMs} ms. Raise totalTimeoutMs.`)
  }
  // A task outlives its connection, and both requests are safe to repeat.
  const insist = async <T>(request: (options: CallOptions) => Promise<T>): Promise<T> => {
    const startedAt = questions.now()
    for (let ms = 50; ; ms = Math.min(ms * 2, 2000)) {
      try {
        return await request({ signal, timeoutMs })
      } catch (error) {
        const mayPass = isTransient(error) || (error instanceof ServerError && error.code === ErrorCode.InternalError)
        if (!mayPass || questions.now() - startedAt > (timeoutMs ?? PATIENCE_MS)) throw error
      }
      await pause(ms)
    }
  }

  let progressed = Number.NEGATIVE_INFINITY
  if (seed?.status === 'working') await pause(intervalOf(seed))
  for (;;) {
    const task = await insist(handle.get)
    if (task.status !== 'working' && task.status !== 'input_required') return task
    const progress = task._meta?.[PROGRESS]
    if (progress && progress.progress > progressed) {
      progressed = progress.progress
      context.progress(progress)
    }
    questions.show((task.status === 'input_required' && task.inputRequests) || {})
    await pause(intervalOf(task), questions.settled())
    const responses = questions.take()
    if (!responses) continue
    await insist((options) => handle.answer(responses, options))
    await pause(SHORTEST_POLL_MS)
  }
}

function intervalOf({ pollIntervalMs }: Task): number {
  return typeof pollIntervalMs === 'number' ? Math.max(pollIntervalMs, SHORTEST_POLL_MS) : DEFAULT_POLL_MS
}
