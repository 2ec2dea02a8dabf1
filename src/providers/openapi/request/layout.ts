// Where in a request each of a tool's arguments goes.
import type { Body, Parameter, Style } from '../document/operation.ts'

export interface Layout {
  readonly parameters: readonly PlacedParameter[]
  readonly body: BodyLayout | undefined
}

export interface PlacedParameter extends Style, Pick<Parameter, 'name' | 'in'> {
  readonly argument: string
}

/** How a body is written. */
export type BodyEncoding = Omit<Body, 'schema' | 'description'>

export type BodyLayout = WholeBody | FlatBody

/** A body that is one argument. */
export interface WholeBody {
  readonly body: BodyEncoding
  readonly argument: string
}

/** A body whose fields are arguments. */
export interface FlatBody {
  readonly body: BodyEncoding
  readonly fields: readonly BodyField[]
  /** The fields that the author's credentials fill. */
  readonly supplied: readonly string[]
  /** Whether an argument that is not declared is a field too. */
  readonly takesOthers: boolean
}

export interface BodyField {
  readonly name: string
  readonly argument: string
  /** Whether a body must have it. The body itself may be optional. */
  readonly required: boolean
  readonly isFile: boolean
}
