// A tool's `app` option.
import { checkOptions, type OptionNames } from '../../index.ts'

/** A tool's app, and who may call the tool. */
export interface AppLink {
  /** The app that shows its calls. A tool that only serves an app needs none. */
  uri?: string | undefined
  /** `['app']` keeps the tool from the model, and `['model']` from apps. Hosts enforce it. Default: both. */
  visibility?: readonly ('model' | 'app')[] | undefined
}

declare module '../../index.ts' {
  interface ToolOptions<Input, Output> {
    /** The app that shows this tool's calls. A URI is short for `{ uri }`. Needs `registry.extension(apps(...))`. */
    app?: string | AppLink | undefined
  }
}

const OPTIONS: OptionNames<AppLink> = { uri: true, visibility: true }

/** The option in its long form. Throws if it is malformed. */
export function readLink(option: unknown, where: string): AppLink {
  const link = typeof option === 'string' ? { uri: option } : (option as AppLink)
  checkOptions(`${where}: app`, link, OPTIONS)
  const { uri, visibility = ['model', 'app'] } = link
  if (uri !== undefined && !(typeof uri === 'string' && uri.startsWith('ui://'))) {
    throw new TypeError(`${where}: "app" names an app by its URI, which starts with "ui://".`)
  }
  const isCaller = (caller: unknown): boolean => caller === 'model' || caller === 'app'
  if (!Array.isArray(visibility) || visibility.length === 0 || !visibility.every(isCaller)) {
    throw new TypeError(`${where}: app.visibility must be a list of "model", "app" or both.`)
  }
  return link
}
