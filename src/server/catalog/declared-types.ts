// How a chain of declarations and mounts reaches the type of a registry, and so that of its client.
import type { Declared, Declares } from '../../protocol/declared.ts'
import type { Fields } from '../../protocol/types.ts'

/** What a registry has declared in a chain. As an indexed type it survives a helper that is generic in its registry. */
export type DeclarationsOf<Self extends Declares<unknown>> = NonNullable<Self['~declared']>['all']

/** Any tool or prompt, for a provider whose items have no types. */
export type Undeclared = Declared<'tool', string, Fields, undefined> | Declared<'prompt', string, Fields, undefined>

/** Declarations as a mount with this prefix offers them. Methods and notifications keep their names. */
export type Prefixed<Declarations, Prefix> = Prefix extends string
  ? Declarations extends Declared<
      infer Kind extends 'tool' | 'prompt',
      infer Name extends string,
      infer Input,
      infer Output
    >
    ? Declared<Kind, `${Prefix}_${Name}`, Input, Output>
    : Declarations
  : Declarations
