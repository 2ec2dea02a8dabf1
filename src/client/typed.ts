// The client's view of what a registry declares. With nothing declared of a kind, any name of that kind is accepted.
import type { DeclaredKind, Declares } from '../protocol/declared.ts'
import type { FILTERED_NOTIFICATIONS, Fields, Result } from '../protocol/types.ts'
import type { InputOf, OutputOf } from '../schema/schema.ts'
import type { ServerNotification } from './listen.ts'
import type { CallOptions } from './options.ts'

type Declarations<Server> = Server extends Declares<infer All> ? All : never

/** A registry's declarations of one kind, by name. Built once for a registry, so that each call is one look-up. */
export type Table<Server, Kind extends DeclaredKind> = ByName<Extract<Declarations<Server>, { kind: Kind; name: string }>>

/** `keyof` works a renamed mapped type out anew each time, so it is copied into a plain one. */
type ByName<Items extends { name: string }, Renamed = { [Item in Items as Item['name']]: Item }> = {
  [Name in Items['name']]: Renamed extends Record<Name, infer Item> ? Item : never
}

export type NameIn<Items> = [keyof Items] extends [never] ? string : keyof Items & string

type WithArguments<Arguments> =
  Record<never, never> extends Arguments
    ? [args?: Arguments, options?: CallOptions]
    : [args: Arguments, options?: CallOptions]

/** What follows the name in a call: the arguments, which may be left out if none is required, and the options. */
export type ArgumentsFor<Items, Name, Unknown = object> = Name extends keyof Items
  ? Items[Name] extends { input: infer Input }
    ? WithArguments<[Input] extends [undefined] ? Record<string, never> : InputOf<Input>>
    : never
  : WithArguments<Unknown>

export type OutputFor<Items, Name, Unknown = unknown> = Name extends keyof Items
  ? Items[Name] extends { output: infer Output }
    ? [Output] extends [undefined]
      ? Unknown
      : OutputOf<Output>
    : never
  : Unknown

export type PromptArguments = Record<string, string | number | boolean | undefined>

export type ResultFor<Items, Name> = Result & OutputFor<Items, Name, Fields>

type Notifications<Items> = {
  [Name in keyof Items]: Items[Name] extends { input: infer Params }
    ? { method: Name; params: [Params] extends [undefined] ? Fields : OutputOf<Params> }
    : never
}[keyof Items]

/** What `listen` yields. Comparing `method` with a declared name gives `params` its type. */
export type NotificationOf<Server, Items = Table<Server, 'notification'>> = [keyof Items] extends [never]
  ? ServerNotification
  :
      | Notifications<Items>
      | { method: (typeof FILTERED_NOTIFICATIONS)[keyof typeof FILTERED_NOTIFICATIONS]; params: Fields }
