// Checks an extension's declarations, and makes methods of them that the dispatcher can run.
import { invalidParams } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { andThen } from '../../runtime/awaitable.ts'
import type { OptionNames } from '../../runtime/options.ts'
import { type Compiled, compileInput, compileOutput } from '../../schema/schema.ts'
import { requireScopes } from '../catalog/access.ts'
import { ACCESS_OPTIONS, checkCache, checkDeclaration } from '../catalog/checks.ts'
import type { Handler } from '../catalog/declarations.ts'
import { validOutput } from '../catalog/tool.ts'
import type { Method } from '../request/method.ts'
import type { ScopedExchange } from '../scope.ts'
import type { Extension, MethodOptions, NotificationOptions } from './extension.ts'

export type AnyExtension = Extension<unknown, unknown>

export interface CompiledExtension {
  readonly extension: AnyExtension
  readonly methods: ReadonlyMap<string, { readonly method: Method; readonly options: MethodOptions }>
  readonly notifications: readonly DeclaredNotification[]
}

interface DeclaredNotification {
  readonly name: string
  readonly filter: string
  readonly options: NotificationOptions
  readonly params: Compiled | undefined
}

const METHOD_OPTIONS: OptionNames<MethodOptions> = {
  ...ACCESS_OPTIONS,
  params: true,
  result: true,
  negotiated: true,
  nameParam: true,
  argumentsSchema: true,
  listField: true,
  cache: true,
}
const NOTIFICATION_OPTIONS: OptionNames<NotificationOptions> = {
  ...ACCESS_OPTIONS,
  params: true,
  filter: true,
  keyParam: true,
  grant: true,
  negotiated: true,
}

export function compileExtension(extension: AnyExtension): CompiledExtension {
  return {
    extension,
    methods: new Map(
      extension.methods.map(([name, options, handler]) => [
        name,
        { method: toMethod(extension, name, options, handler), options },
      ]),
    ),
    notifications: extension.notifications.map(([name, options]) => {
      const where = checkDeclaration('notification', name, options, () => undefined, NOTIFICATION_OPTIONS)
      return {
        name,
        filter: options.filter ?? name,
        options,
        params: options.params && compileInput(options.params, where),
      }
    }),
  }
}

/** Throws unless the client has declared the extension, where that is required, and the caller has the scopes. */
export function admit(extension: AnyExtension, options: MethodOptions | NotificationOptions, ex: ScopedExchange): void {
  if (options.negotiated) extension.requireNegotiated(ex)
  requireScopes(options, ex)
}

function toMethod(extension: AnyExtension, name: string, options: MethodOptions, handler: Handler<never>): Method {
  const where = checkDeclaration('method', name, options, handler, METHOD_OPTIONS)
  checkCache(options.cache, where)
  const input = compileInput(options.params, where)
  const output = options.result && compileOutput(options.result, where)
  return {
    era: extension.options.modernOnly ? 'modern' : undefined,
    nameParam: options.nameParam,
    cache: options.cache,
    run({ _meta, ...params }, ex, request) {
      admit(extension, options, ex)
      if (options.visible) request.limitCaching('personal')
      const value = andThen(input.validate(params), (valid) => {
        if (valid.problem !== undefined) throw invalidParams(`Invalid params for ${where}: ${valid.problem}`)
        const schema = options.argumentsSchema?.(params, ex)
        if (schema) request.client.origin.checkMirroredArguments?.(schema, params.arguments)
        return ex.callHandler(handler, valid.value as Fields)
      })
      const checked = output ? andThen(value, (value) => validOutput(output, value, where)) : value
      return andThen(checked, (result = {}) => {
        if (isObject(result)) return result
        throw new TypeError(`${where} must return an object, or nothing.`)
      })
    },
  }
}
