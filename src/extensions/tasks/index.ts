export { openTask, TaskCancelled, type TaskHandle, taskClient } from './client.ts'
export type { TaskOptions, TasksOptions } from './options.ts'
export { becomeTask, tasks } from './server.ts'
export type { Task } from './task.ts'
