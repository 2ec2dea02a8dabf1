import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import type { Declared, Declares } from '../protocol/declared.ts'
import type { Fields } from '../protocol/types.ts'
import type { Schema } from '../schema/schema.ts'
import type { VariablesOf } from '../uri-template/template.ts'
import type {
  ArgumentsOf,
  CompletionHandler,
  Handler,
  PromptOptions,
  ResourceOptions,
  ReturnOf,
  ToolOptions,
} from './catalog/declarations.ts'
import { promptItem, resourceItem, toolItem } from './catalog/item.ts'
import { CORE, Core, type Servable } from './core.ts'
import type { Extension } from './extension.ts'
import { Notifier } from './notifications/notifier.ts'
import type { Middleware, RegistryOptions } from './options.ts'
import { type ConnectOptions, Pipe } from './pipe.ts'

/**
 * What a server offers. Each method changes this registry and returns it, before or while it is served; chained
 * declarations also reach the type of its `Client`.
 */
export class Registry<Context = undefined, out Declarations = Declared>
  implements Servable, Connectable, Declares<Declarations>
{
  declare readonly '~declared'?: { all: Declarations }
  readonly [CORE]: Core
  readonly notify: Notifier

  constructor(name: string, version: string, options: RegistryOptions<Context> = {}) {
    this[CORE] = new Core(name, version, options)
    this.notify = new Notifier(this[CORE])
  }

  tool<
    Name extends string,
    Input extends Schema | undefined = undefined,
    Output extends Schema | undefined = undefined,
    // Inferred, so that a handler with no parameters keeps its literal types, as an enum in `output` needs.
    const Returns extends ReturnOf<Output> = ReturnOf<Output>,
    Before = Declared,
  >(
    this: Registry<Context, Before>,
    name: Name,
    options: ToolOptions<Input, Output>,
    handler: Handler<ArgumentsOf<Input>, Context, Returns>,
  ): Registry<Context, Before | Declared<'tool', Name, Input, Output>> {
    const tool = toolItem(name, options, handler as Handler<Fields>)
    this[CORE].extensions.checkTool(tool)
    this[CORE].catalog.add(tool)
    return this
  }

  prompt<Name extends string, Input extends Schema | undefined = undefined, Before = Declared>(
    this: Registry<Context, Before>,
    name: Name,
    options: PromptOptions<Input, Context>,
    handler: Handler<ArgumentsOf<Input>, Context>,
  ): Registry<Context, Before | Declared<'prompt', Name, Input, undefined>> {
    this[CORE].catalog.add(promptItem(name, options as PromptOptions, handler as Handler<Fields>))
    return this
  }

  /** Declares one resource, or, where the URI has `{variables}`, an RFC 6570 template. */
  resource<Uri extends string, Input extends Schema | undefined = undefined>(
    uri: Uri,
    options: ResourceOptions<VariablesOf<Uri>, Input, Context>,
    handler: Handler<Input extends Schema ? ArgumentsOf<Input> : VariablesOf<Uri>, Context>,
  ): this {
    this[CORE].catalog.add(resourceItem(uri, options as ResourceOptions, handler as Handler<Fields>))
    return this
  }

  /** Switches completion on. The handler, if any, serves every argument that has no source of its own. */
  completions(handler?: CompletionHandler<Context>): this {
    const { catalog } = this[CORE]
    if (handler !== undefined) {
      if (typeof handler !== 'function') throw new TypeError('completions() takes a function, or nothing.')
      if (catalog.completionHandler) {
        throw new TypeError(
          'This registry has a completion handler already. Give single arguments a "complete" source.',
        )
      }
      catalog.completionHandler = handler as CompletionHandler
    }
    catalog.capabilities.add('completions')
    return this
  }

  /** Adds middleware around every operation. The first added is the outermost. */
  use(middleware: Middleware<Context>): this {
    if (typeof middleware !== 'function') throw new TypeError('use() takes a function: (request, ex, next) => next().')
    this[CORE].middleware.push(middleware as Middleware)
    return this
  }

  /** Adds an extension's methods and notifications, and advertises it. */
  extension<Added>(
    extension: Extension<Context, Added> | Extension<unknown, Added>,
  ): Registry<Context, Declarations | Added> {
    this[CORE].extensions.add(extension as Extension<unknown, Added>)
    return this
  }

  /** Takes away a tool or prompt by name, or a resource or template by its URI. Says whether there was one. */
  remove(kind: 'tool' | 'prompt' | 'resource', key: string): boolean {
    if (kind !== 'tool' && kind !== 'prompt' && kind !== 'resource') {
      throw new TypeError(`remove() takes "tool", "prompt" or "resource", then the name or URI.`)
    }
    const { catalog } = this[CORE]
    return catalog.remove(kind, key) || (kind === 'resource' && catalog.remove('template', key))
  }

  /** Serves one client over any transport that carries whole messages as text, such as a WebSocket. */
  connect(receiver: Receiver, options?: ConnectOptions): Connection {
    return new Pipe(this[CORE], receiver, options)
  }
}
