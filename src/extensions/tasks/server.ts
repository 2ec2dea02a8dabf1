import { type Exchange, Extension, type ExtensionHost } from '../../index.ts'
import { checkTaskOption, settingsOf, type TaskOptions, type TasksOptions } from './options.ts'
import { NOTIFICATION } from './records.ts'
import { TASKS } from './task.ts'
import { Worker } from './worker.ts'

const taskId = { type: 'string' }
const ABOUT_A_TASK = {
  params: { type: 'object', properties: { taskId }, required: ['taskId'] },
  negotiated: true,
  nameParam: 'taskId',
}
const ANSWERS = {
  type: 'object',
  properties: { taskId, inputResponses: { type: 'object' } },
  required: ['taskId', 'inputResponses'],
}

// A tool may be declared before `tasks()` is called.
Extension.reserveToolOptions('task')

/** For each call of a tool with the `task` option, what makes it a task. */
const starters = new WeakMap<Exchange, () => Promise<string | undefined>>()

/** The tasks extension, for one `registry.extension`. A tool then becomes a task by its `task` option. */
export function tasks(options: TasksOptions = {}): Extension {
  const settings = settingsOf(options)
  let host: ExtensionHost | undefined
  let made: Worker | undefined
  // Made late: workerd has no randomness at start-up.
  const worker = (): Worker => {
    made ??= new Worker(host as ExtensionHost, settings)
    return made
  }
  const extension: Extension = new Extension(TASKS, {
    modernOnly: true,
    sharedAcrossMounts: true,
    toolOptions: { task: checkTaskOption },
    setup(given) {
      if (host) throw new TypeError('This tasks() belongs to another registry. Call tasks() once for each.')
      host = given
    },
  })
  extension
    .method('tasks/get', ABOUT_A_TASK, ({ taskId }, ex) => worker().get(taskId, ex))
    .method('tasks/update', { ...ABOUT_A_TASK, params: ANSWERS }, ({ taskId, inputResponses }, ex) =>
      worker().answer(taskId, inputResponses, ex),
    )
    .method('tasks/cancel', ABOUT_A_TASK, ({ taskId }, ex) => worker().cancel(taskId, ex))
    .notification(NOTIFICATION, {
      filter: 'taskIds',
      keyParam: 'taskId',
      negotiated: true,
      grant: (taskIds, ex) => worker().watch(taskIds, ex),
    })
  return extension.aroundTool(({ options: { task, scopes } }, ex, run) => {
    if (!task) return run()
    const { required, deferred, ttlMs }: TaskOptions = typeof task === 'object' ? task : { required: task !== true }
    if (required) extension.requireNegotiated(ex)
    let started = extension.isNegotiated(ex) ? undefined : Promise.resolve<string | undefined>(undefined)
    const isImmediate = !started && !deferred
    const start = (): Promise<string | undefined> => {
      started ??= worker().start(ex, scopes, ttlMs)
      return started
    }
    starters.set(ex, start)
    return isImmediate ? start().then(run) : run()
  })
}

/**
 * Turns the call of a tool with `task: { deferred: true }` into a task, and gives the task's id. If the client lacks
 * the extension it gives `undefined`, and the call goes on as an ordinary one.
 */
export function becomeTask(ex: Exchange): Promise<string | undefined> {
  const start = starters.get(ex)
  if (!start) {
    const fault = 'becomeTask(ex) is for the handler of a tool with the option task: { deferred: true }.'
    return Promise.reject(new TypeError(fault))
  }
  const started = start()
  // A handler that does not await it may return first, which must not end the process.
  started.catch(() => {})
  return started
}
