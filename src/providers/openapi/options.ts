import { type Awaitable, checkOptions, type Exchange, type Source } from '../../index.ts'
import { isObject } from './document/values.ts'

/** A secret, or a function that gives the one for this caller. For HTTP Basic it is `user:password`. */
export type Credential = string | ((ex: Exchange) => Awaitable<string | undefined>)

type HeaderValues = Readonly<Record<string, string | undefined>>

/** The options of `openapi`. */
export interface OpenApiOptions {
  /** What goes before each operation's path. It replaces all of the document's servers. Default: its first server. */
  baseUrl?: string | URL | undefined
  /** Values for the variables in the URL of the document's server, in place of their defaults. */
  serverVariables?: Readonly<Record<string, string>> | undefined
  /** Sent with every request to the API. No argument can replace one. */
  headers?: HeaderValues | Headers | ((ex: Exchange) => Awaitable<HeaderValues | Headers | undefined>) | undefined
  /** By the name of a security scheme, or of a parameter, which is then filled in and is no argument. */
  credentials?: Readonly<Record<string, Credential | undefined>> | undefined
  /** A source of suggestions for each argument of this name, in every operation that has one. */
  complete?: Readonly<Record<string, Source | undefined>> | undefined
  /** Sends every request, and fetches the document. It is asked to follow no redirect of the API. */
  fetch?: typeof fetch | undefined
  /** How long a call, or fetching the document, may take. Default: 30,000. */
  timeoutMs?: number | undefined
  /** The largest answer that is passed on. Default: 8 MiB. */
  maxBytes?: number | undefined
}

export const DEFAULT_TIMEOUT_MS = 30_000
export const DEFAULT_MAX_BYTES = 8 * 1024 * 1024

const isText = (value: unknown): boolean => typeof value === 'string'
const isFunction = (value: unknown): boolean => typeof value === 'function'
const isCount = (value: unknown): boolean => typeof value === 'number' && value > 0 && value < 2 ** 31
const isRecordOf = (value: unknown, ...tests: ((member: unknown) => boolean)[]): boolean =>
  isObject(value) && Object.values(value).every((member) => member === undefined || tests.some((test) => test(member)))

const RULES: Record<keyof OpenApiOptions, [(value: unknown) => boolean, string]> = {
  baseUrl: [(value) => isText(value) || value instanceof URL, 'a URL'],
  serverVariables: [(value) => isRecordOf(value, isText), 'an object of strings'],
  headers: [(value) => isFunction(value) || isRecordOf(value, isText), 'an object of strings, or a function'],
  credentials: [(value) => isRecordOf(value, isText, isFunction), 'an object of strings and functions'],
  complete: [(value) => isRecordOf(value, Array.isArray, isFunction), 'an object of arrays and functions'],
  fetch: [isFunction, 'a function'],
  timeoutMs: [isCount, 'a number of milliseconds, above zero and within 24 days'],
  maxBytes: [isCount, 'a number of bytes, above zero and below 2 GiB'],
}

export function checkOpenApiOptions(options: OpenApiOptions): void {
  checkOptions('openapi()', options, RULES)
  for (const [name, [isSound, expected]] of Object.entries(RULES)) {
    const value = options[name as keyof OpenApiOptions]
    if (value !== undefined && !isSound(value)) throw new TypeError(`openapi(): "${name}" must be ${expected}.`)
  }
}
