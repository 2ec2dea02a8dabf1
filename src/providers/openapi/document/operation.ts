// An operation as the rest of the provider sees it, whichever version of OpenAPI described it.
import type { Data } from './values.ts'

export type Location = 'path' | 'query' | 'header' | 'cookie'

/** How a value is written into a URL, a header or a form. */
export interface Style {
  readonly style: string
  readonly explode: boolean
  readonly allowReserved?: boolean | undefined
  /** The value is written as JSON, and that text is then placed like any other. */
  readonly isJson?: boolean | undefined
}

export interface Parameter extends Style {
  readonly name: string
  readonly in: Location
  readonly required: boolean
  readonly description: string | undefined
  /** As the document has it. */
  readonly schema: unknown
}

export type BodyFormat = 'json' | 'form' | 'multipart' | 'text' | 'binary'

export interface Body {
  readonly format: BodyFormat
  readonly mediaType: string
  readonly required: boolean
  readonly description: string | undefined
  /** As the document has it. */
  readonly schema: unknown
  /** An Encoding Object for each field of a form that has one. */
  readonly encoding: Data
}

/** Where an operation is in the document. */
export interface Endpoint {
  /** In capitals. */
  readonly method: string
  readonly path: string
}

export interface Operation extends Endpoint {
  readonly summary: string | undefined
  readonly description: string | undefined
  readonly isDeprecated: boolean
  readonly parameters: readonly Parameter[]
  readonly body: Body | undefined
  /** The value of the Accept header. */
  readonly accept: string
  /** The Server Objects that apply to it. */
  readonly servers: readonly unknown[]
  /** The sets of security schemes, by name, of which one is needed. It is `undefined` if the document does not say. */
  readonly security: readonly string[][] | undefined
}
