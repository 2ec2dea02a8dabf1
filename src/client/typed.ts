// The client's view of what a registry declares. With nothing declared of a kind, any name of that kind is accepted.
import type { DeclaredKind, Declares } from '../protocol/declared.ts'
import type { FILTERED_NOTIFICATIONS, Fields } from '../protocol/types.ts'
import type { InputOf, OutputOf } from '../schema/schema.ts'
import type { CallOptions } from './options.ts'
import type { ServerNotification } from './subscriptions/subscription.ts'

type Declarations<Server> = Server extends Declares<infer All> ? All : never

type Named = { name: string; input: unknown; output: unknown }
type OfKind<Server, Kind extends DeclaredKind> = Extract<Declarations<Server>, Named & { kind: Kind }>

/** What follows the name in a call, and what the call gives. */
export interface Signature<Arguments, Output> {
  rest: Record<never, never> extends Arguments
    ? [args?: Arguments, options?: CallOptions]
    : [args: Arguments, options?: CallOptions]
  output: Output
}

type SignatureOf<Item, Untyped> = Item extends { input: infer Input; output: infer Output }
  ? Signature<
      [Input] extends [undefined] ? Record<string, never> : InputOf<Input>,
      [Output] extends [undefined] ? Untyped : OutputOf<Output>
    >
  : never

type ByName<Items extends Named> = { [Item in Items as Item['name']]: Item }

/** Signatures by name. The checker would work out the keys of `ByName` itself anew at each call. */
type Table<Items extends Named, Untyped> = [Items] extends [never]
  ? Record<string, Signature<object, Untyped>>
  : string extends Items['name']
    ? { [Item in Items as Item['name']]: SignatureOf<Item, Untyped> } & Record<string, AnySignature>
    : { [Name in Items['name']]: SignatureOf<ByName<Items>[Name], Untyped> }

/** A method looks its signature up once, in a type parameter: each mention of a table costs the checker a pass over it. */
export interface AnySignature {
  rest: unknown[]
  output: unknown
}

export type Tools<Server> = Table<OfKind<Server, 'tool'>, unknown>
export type Prompts<Server> = Table<OfKind<Server, 'prompt'>, unknown>
export type Methods<Server> = Table<OfKind<Server, 'method'>, Fields>

/** A method that is not declared may be sent all the same. */
export type MethodOf<Server, Name> = Name extends keyof Methods<Server>
  ? Methods<Server>[Name]
  : Signature<object, Fields>

type Notifications<Item> = Item extends { name: infer Name; input: infer Params }
  ? { method: Name; params: [Params] extends [undefined] ? Fields : OutputOf<Params> }
  : never

/** What `listen` yields. Comparing `method` with a declared name gives `params` its type. */
export type NotificationOf<Server, Items = OfKind<Server, 'notification'>> = [Items] extends [never]
  ? ServerNotification
  :
      | Notifications<Items>
      | { method: (typeof FILTERED_NOTIFICATIONS)[keyof typeof FILTERED_NOTIFICATIONS]; params: Fields }
