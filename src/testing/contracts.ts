import type { Awaitable } from '../runtime/awaitable.ts'

/** One rule of an interface. Hand it to any test runner: `test(name, run)`. */
export interface ContractCase {
  readonly name: string
  /** Rejects when the backend breaks the rule. */
  run(): Promise<void>
}

/** Connects one more worker. All that it connects must share the same storage, which need not be empty. */
export type OpenWorker<Parts> = () => Awaitable<Parts & { close?(): Awaitable<unknown> }>

/** A rule, checked with two workers and a key or topic that nothing has used. */
export type Rule<Part> = (a: Part, b: Part, name: string) => Promise<void>

/** Values that databases and drivers tend to alter, each with what JSON makes of it. */
export function awkwardValues(): [given: unknown, expected: unknown][] {
  const unchanged = [
    null,
    false,
    0,
    '',
    'NULL',
    'a\u0000b',
    `'"\\{},?$1\r\n😀é`,
    [2 ** 53 - 1, 1e-7, 0.1],
    { empty: {}, none: [], deep: { list: [null] } },
    JSON.parse('{"__proto__":{"own":true}}'),
  ]
  return [
    ...unchanged.map((value): [unknown, unknown] => [value, value]),
    [
      { when: new Date(0), gone: undefined, nan: Number.NaN },
      { when: '1970-01-01T00:00:00.000Z', nan: null },
    ],
  ]
}

/** Keys or topics that a backend must take, and keep apart. */
export function awkwardNames(start: string): string[] {
  const long = Array.from({ length: 300 }, () => crypto.randomUUID()).join('')
  const ends = [
    '',
    'a',
    'A',
    'a ',
    'a 1',
    'a:b',
    'a\u0000',
    '\ud800',
    '\ud801',
    '\ufffd',
    '*',
    `'"{}\\`,
    long,
    `${long}!`,
  ]
  return ends.map((end) => start + end)
}

/** Makes each rule a case that opens its two workers and closes them again. */
export function casesOf<Key extends string, Part>(
  open: OpenWorker<Record<Key, Part>>,
  key: Key,
  rules: Record<string, Rule<Part>>,
): ContractCase[] {
  const withWorker = async (use: (part: Part) => Promise<void>): Promise<void> => {
    const worker = await open()
    try {
      await use(worker[key])
    } finally {
      await worker.close?.()
    }
  }
  return Object.entries(rules).map(([name, rule]) => ({
    name,
    run: () => withWorker((a) => withWorker((b) => rule(a, b, `contract:${crypto.randomUUID()}`))),
  }))
}
