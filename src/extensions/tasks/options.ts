/** Settings for all of a registry's tasks. */
export interface TasksOptions {
  /** How long a task is kept once it has ended. Default: an hour. */
  ttlMs?: number
  /** How long a worker may be silent before its tasks are reported failed. Default: 15,000. */
  leaseMs?: number
  /** The longest that clients are told to wait between polls. A task that has just changed is polled sooner. Default: 2,000. */
  pollIntervalMs?: number
  /** Unfinished tasks that one caller may have on one worker. Default: 1,000. */
  perCaller?: number
}

/** How one tool becomes a task. */
export interface TaskOptions extends Pick<TasksOptions, 'ttlMs'> {
  /** Refuses clients without the extension, which otherwise get an ordinary call. */
  required?: boolean
  /** The call is an ordinary one until the handler awaits `becomeTask(ex)`. */
  deferred?: boolean
}

declare module '../../index.ts' {
  interface ToolOptions<Input, Output> {
    /** Runs the tool as a task. `'required'` is short for `{ required: true }`. Needs `registry.extension(tasks())`. */
    task?: boolean | 'required' | TaskOptions
  }
}

export type Settings = Required<TasksOptions>

const DEFAULTS: Settings = { ttlMs: 3_600_000, leaseMs: 15_000, pollIntervalMs: 2000, perCaller: 1000 }

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) > 0
}

export function settingsOf(options: TasksOptions): Settings {
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  for (const [name, value] of given) {
    if (!Object.hasOwn(DEFAULTS, name)) {
      throw new TypeError(`tasks() has no option "${name}". It has ${Object.keys(DEFAULTS).join(', ')}.`)
    }
    if (!isCount(value)) throw new TypeError(`tasks(): ${name} must be a whole number above zero.`)
  }
  return { ...DEFAULTS, ...Object.fromEntries(given) }
}

/** A misspelt `required` must not pass for a tool that may run as an ordinary call. */
export function checkTaskOption(task: unknown, where: string): void {
  if (typeof task === 'boolean' || task === 'required') return
  const fits = ([name, value]: [string, unknown]): boolean =>
    name === 'ttlMs'
      ? value === undefined || isCount(value)
      : (name === 'required' || name === 'deferred') && (value === undefined || typeof value === 'boolean')
  if (typeof task === 'object' && task !== null && Object.entries(task).every(fits)) return
  throw new TypeError(
    `${where}: "task" takes true, 'required', or { required, deferred, ttlMs } with two booleans and a whole number above zero.`,
  )
}
