import { normalizeEscapes } from './normalize.ts'

/** How an expression's operator joins and escapes its values (RFC 6570, appendix A). */
export interface Operator {
  first: string
  separator: string
  /** Whether values are written as `name=value`. */
  named: boolean
  /** Whether reserved characters, `/` among them, pass unescaped. */
  reserved: boolean
}

export interface Variable {
  name: string
  /** The name as a URI's pairs are compared with it. */
  key: string
  explode: boolean
  /** The prefix modifier: at most this many characters. */
  length: number | undefined
}

export interface Expression {
  operator: Operator
  variables: Variable[]
}

/** Literal text, or an expression in braces. */
export type Part = string | Expression

const SIMPLE: Operator = { first: '', separator: ',', named: false, reserved: false }
const OPERATORS: Record<string, Operator> = {
  '+': { ...SIMPLE, reserved: true },
  '#': { ...SIMPLE, first: '#', reserved: true },
  '.': { ...SIMPLE, first: '.', separator: '.' },
  '/': { ...SIMPLE, first: '/', separator: '/' },
  ';': { ...SIMPLE, first: ';', separator: ';', named: true },
  '?': { ...SIMPLE, first: '?', separator: '&', named: true },
  '&': { ...SIMPLE, first: '&', separator: '&', named: true },
}
const VARIABLE = /^((?:\w|%[\da-f]{2})(?:\.?(?:\w|%[\da-f]{2}))*)(?:(\*)|:([1-9]\d{0,3}))?$/i

/** Splits a template into its parts, and throws if it is not RFC 6570. */
export function partsOf(template: string): Part[] {
  const refuse = (fault: string): never => {
    throw new TypeError(`The URI template "${template}" ${fault}`)
  }
  const variableOf = (text: string): Variable => {
    const fix = 'A name has letters, digits and underscores, and may end in `*` or in a length such as `:3`.'
    const [, name = '', explode, length] = VARIABLE.exec(text) ?? refuse(`has the bad variable "${text}". ${fix}`)
    return {
      name,
      key: normalizeEscapes(name),
      explode: explode !== undefined,
      length: length ? Number(length) : undefined,
    }
  }
  return template.split(/\{([^{}]*)\}/).flatMap((text, index): Part | [] => {
    if (index % 2 === 0) {
      if (/[{}]/.test(text)) refuse('has an unpaired brace. Close it, or write a literal one as %7B or %7D.')
      return text || []
    }
    const operator = OPERATORS[text.charAt(0)]
    return {
      operator: operator ?? SIMPLE,
      variables: text
        .slice(operator ? 1 : 0)
        .split(',')
        .map(variableOf),
    }
  })
}

/** Percent-encodes all but unreserved characters; with `reserved`, it also keeps those and existing escapes. */
export function encode(text: string, reserved: boolean): string {
  if (reserved) return encodeURI(text).replace(/%5B|%5D|%25(?=[\da-f]{2})/gi, decodeURIComponent)
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
}
