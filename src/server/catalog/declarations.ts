// What authors write when they declare something.
import type { Choice } from '../../completion/choices.ts'
import type { Principal } from '../../protocol/principal.ts'
import type {
  Annotations,
  CompleteParams,
  Completion,
  Described,
  Resource,
  TitledValue,
  ToolAnnotations,
} from '../../protocol/types.ts'
import type { InputOf, OutputOf, Schema } from '../../schema/schema.ts'
import type { Marked } from '../content.ts'
import type { Exchange } from '../exchange.ts'

/** How long clients may keep a result. Whatever varies by caller goes out as `private`, even if `public` is asked. */
export interface CacheOptions {
  ttlMs: number
  /** Default: `private`. */
  scope?: 'public' | 'private' | undefined
}

/** Who may see and use an item. */
export interface Access {
  /** To a caller for whom this is falsy, the item does not exist. It must answer at once. */
  visible?: ((principal: Principal | undefined) => unknown) | undefined
  /** A caller needs all of these to use the item. Without them it stays listed, and using it gives a 403. */
  scopes?: readonly string[] | undefined
}

/** What tools, prompts and resources have in common. */
export interface ItemOptions extends Described, Access {
  /** Accepts answers that come with no request state. Nothing then ties them to a question, or to a single use. */
  statelessAnswers?: boolean | undefined
  /** How long the handler may run. Past it, `ex.signal` aborts and the caller gets an error. Default: no limit. */
  timeoutMs?: number | undefined
}

/** The options of `registry.tool`. */
export interface ToolOptions<Input = Schema | undefined, Output = Schema | undefined, Context = unknown>
  extends ItemOptions {
  input?: Input | undefined
  /** The handler's value is validated against this, and goes out as structured content and as text. */
  output?: Output | undefined
  annotations?: ToolAnnotations | undefined
  /** A source for each argument that has one. A nested field is named with dots and no indexes: `'lines.sku'`. */
  complete?: NoInfer<Sources<Input extends Schema ? FieldNamesOf<InputOf<Input>> : never, Context>> | undefined
}

/** The options of `registry.prompt`. */
export interface PromptOptions<Input = Schema | undefined, Context = unknown> extends ItemOptions {
  input?: Input | undefined
  complete?: NoInfer<Sources<Input extends Schema ? KeysOf<InputOf<Input>> : never, Context>> | undefined
}

/** The options of `registry.resource`. */
export interface ResourceOptions<Variables = Record<string, unknown>, Input = Schema | undefined, Context = unknown>
  extends ItemOptions {
  /** Default: the URI. */
  name?: string | undefined
  mimeType?: string | undefined
  size?: number | undefined
  annotations?: Annotations | undefined
  cache?: CacheOptions | undefined
  /** Validates and converts a template's variables. */
  input?: Input | undefined
  complete?: NoInfer<Sources<keyof Variables & string, Context>> | undefined
  /** For a template: the resources that exist for this caller. They join `resources/list`. */
  list?:
    | NoInfer<(ex: Exchange<Context>) => readonly ListedResource[] | PromiseLike<readonly ListedResource[]>>
    | undefined
}

/** A resource that a template lists. Its name defaults to its URI, and its `mimeType` to the template's. */
export type ListedResource = Omit<Resource, 'name'> & { name?: string | undefined }

/** The keys of any member of a union, since such a schema is listed as one object. */
type KeysOf<T> = T extends unknown ? keyof T & string : never

/** The keys of an object, and dotted names below those that hold more fields. */
type FieldNamesOf<T> = T extends unknown
  ? { [Key in keyof T & string]: Key | (HasFields<T[Key]> extends never ? never : `${Key}.${string}`) }[keyof T &
      string]
  : never

type HasFields<T> = T extends readonly (infer Member)[] ? Extract<Member, object> : Extract<T, object>

/** What a handler gets for an `input` schema. */
export type ArgumentsOf<Input> = Input extends Schema ? OutputOf<Input> : Record<never, never>

/** What a handler must return for an `output` schema. */
export type ReturnOf<Output> = Output extends Schema ? Unwritten<InputOf<Output>> | Marked<'result'> : unknown

/** A returned value is only read, so its arrays may be readonly. */
type Unwritten<T> = T extends string | number | ((...args: never) => unknown)
  ? T
  : T extends readonly unknown[]
    ? T[number][] extends T
      ? readonly Unwritten<T[number]>[]
      : Readonly<T>
    : T extends object
      ? { readonly [Key in keyof T]: Unwritten<T[Key]> }
      : T

/** Takes validated arguments and the exchange, and returns a plain value, now or promised. */
export type Handler<Arguments, Context = unknown, Returns = unknown> = (
  args: Arguments,
  ex: Exchange<Context>,
) => Returns | PromiseLike<Returns>

/** A resource's handler, which can also read the URI from `ex.uri`. */
export type ResourceHandler<Variables, Context = unknown> = (
  variables: Variables,
  ex: Exchange<Context> & { readonly uri: string },
) => unknown

/** A list is taken as all the matches; a `Completion` says itself how many there are. */
export type Suggestions =
  | readonly (string | TitledValue)[]
  | (Pick<Completion, 'total' | 'hasMore'> & { values: readonly (string | TitledValue)[] })

/** Suggests values for one argument. `filled` holds the other arguments so far, unvalidated. */
export type SourceFunction<Others extends string = string, Context = unknown> = (
  typed: string,
  filled: { readonly [Name in Others]?: string },
  ex: Exchange<Context>,
) => Suggestions | PromiseLike<Suggestions>

/** A function, or an array that is short for `choices(array)`. */
export type Source<Others extends string = string, Context = unknown> =
  readonly (string | Choice)[] | SourceFunction<Others, Context>

/** A declaration's `complete` option: a source of suggestions for any of its arguments. */
export type Sources<Names extends string, Context> = [Names] extends [never]
  ? Record<string, never>
  : { [Name in Names]?: Source<Exclude<Names, Name>, Context> | undefined }

/** Serves every argument of a prompt or template that has no source of its own. `undefined` leaves it to the argument's schema. */
export type CompletionHandler<Context = unknown> = Handler<CompleteParams, Context, Suggestions | undefined>
