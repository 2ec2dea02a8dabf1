/**
 * One declaration, as a type that travels from a registry to its client. `Input` and `Output` are the schemas' own
 * types (`undefined` for none), so that nothing is inferred from them until a call is written.
 */
export interface Declared<Kind extends DeclaredKind = DeclaredKind, Name = string, Input = unknown, Output = unknown> {
  kind: Kind
  name: Name
  input: Input
  output: Output
}

/** The kinds of declaration that reach the type of a client. */
export type DeclaredKind = 'tool' | 'prompt' | 'method' | 'notification'

/**
 * Carries the union of a registry's chained declarations; `never` for none. The field exists only as a type.
 * `tool` and `prompt` infer the union from `this`. Named as their class's parameter, it would cost the checker a pass
 * over all of it at each call, and a chain's time would grow with the square of its length.
 */
export interface Declares<Declarations> {
  readonly '~declared'?: { all: Declarations }
}
