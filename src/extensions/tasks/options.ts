import { checkOptions, type OptionNames } from '../../index.ts'

/** Settings for all of a registry's tasks. */
export interface TasksOptions {
  /** How long a task is kept once it has ended. Default: an hour. */
  ttlMs?: number | undefined
  /** How long a worker may be silent, while the store works, before its tasks are reported failed. Default: 15,000. */
  leaseMs?: number | undefined
  /** The longest that clients are told to wait between polls. A task that has just changed is polled sooner. Default: 2,000. */
  pollIntervalMs?: number | undefined
  /** Unfinished tasks that one caller may have on one worker. Default: 1,000. */
  perCaller?: number | undefined
  /** Unfinished tasks on one worker. No caller may have more than remain free. Default: ten times `perCaller`. */
  perWorker?: number | undefined
}

/** How one tool becomes a task. */
export interface TaskOptions extends Pick<TasksOptions, 'ttlMs'> {
  /** Refuses clients without the extension, which otherwise get an ordinary call. */
  required?: boolean | undefined
  /** The call is an ordinary one until the handler awaits `becomeTask(ex)`. */
  deferred?: boolean | undefined
}

declare module '../../index.ts' {
  interface ToolOptions<Input, Output> {
    /** Runs the tool as a task. `'required'` is short for `{ required: true }`. Needs `registry.extension(tasks())`. */
    task?: boolean | 'required' | TaskOptions | undefined
  }
}

export type Settings = Readonly<Record<keyof TasksOptions, number>>

const TASKS_OPTIONS: OptionNames<TasksOptions> = {
  ttlMs: true,
  leaseMs: true,
  pollIntervalMs: true,
  perCaller: true,
  perWorker: true,
}
const TASK_OPTIONS: OptionNames<TaskOptions> = { required: true, deferred: true, ttlMs: true }

function isCountOrAbsent(value: unknown): boolean {
  return value === undefined || (Number.isSafeInteger(value) && (value as number) > 0)
}

export function settingsOf(options: TasksOptions): Settings {
  checkOptions('tasks()', options, TASKS_OPTIONS)
  for (const [name, value] of Object.entries(options)) {
    if (!isCountOrAbsent(value)) throw new TypeError(`tasks(): ${name} must be a whole number above zero.`)
  }
  const { ttlMs = 3_600_000, leaseMs = 15_000, pollIntervalMs = 2000, perCaller = 1000 } = options
  return { ttlMs, leaseMs, pollIntervalMs, perCaller, perWorker: options.perWorker ?? 10 * perCaller }
}

/** A misspelt `required` must not pass for a tool that may run as an ordinary call. */
export function checkTaskOption(task: unknown, where: string): void {
  if (typeof task === 'boolean' || task === 'required') return
  if (typeof task === 'object' && task !== null) {
    checkOptions(`${where}: "task"`, task, TASK_OPTIONS)
    const { required = false, deferred = false, ttlMs }: TaskOptions = task
    if (typeof required === 'boolean' && typeof deferred === 'boolean' && isCountOrAbsent(ttlMs)) return
  }
  throw new TypeError(
    `${where}: "task" takes true, 'required', or { required, deferred, ttlMs } with two booleans and a whole number above zero.`,
  )
}
