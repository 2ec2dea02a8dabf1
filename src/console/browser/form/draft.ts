// A form has one value, its draft, which the fields and the JSON view both edit. It is plain JSON, but for two kinds of
// note: an `Unreadable` where text is no value yet, and a `Picked` where the person has chosen a branch of a union.
import { writeJson } from '../../../index.ts'
import { isObject } from '../../../protocol/messages.ts'
import { valueAt } from '../../../schema/json-schema.ts'
import { problemOf } from './bounds.ts'
import { ANY_JSON, type Member, type ObjectShape, type Option, type Shape, type UnionShape } from './shape.ts'
import { textOfValue, Unreadable, valueOfText } from './typing.ts'

export const REQUIRED = 'This is required.'

/** What is wrong, by the path of its field. */
export type Problems = ReadonlyMap<string, string>

/** The value of a union, with the branch that the person chose. The value alone may fit several, or be missing yet. */
export class Picked {
  readonly branch: number
  readonly value: unknown

  constructor(branch: number, value: unknown) {
    this.branch = branch
    this.value = value
  }

  toJSON(): unknown {
    return this.value instanceof Unreadable ? this.value.toJSON() : this.value
  }
}

export function pathTo(path: string, name: string): string {
  return `${path}/${encodeURIComponent(writeJson(name))}`
}

export function isSame(one: unknown, other: unknown): boolean {
  if (typeof one === 'string' && (typeof other === 'string' || other === undefined)) return one === other
  return writeJson(one) === writeJson(other)
}

export function isRecord(draft: unknown): draft is Record<string, unknown> {
  return isObject(draft) && !(draft instanceof Unreadable || draft instanceof Picked)
}

/** The values that a shape allows but that cannot be typed, since an empty input leaves the field out. */
export function blanksOf({ kind, isNullable, fallback }: Shape): Option[] {
  const empty = kind === 'text' ? '' : kind === 'lines' ? [] : undefined
  const hidesEmpty = empty !== undefined && !isSame(fallback ?? empty, empty)
  return [
    ...(hidesEmpty ? [{ value: empty, label: 'empty' }] : []),
    ...(isNullable ? [{ value: null, label: 'null' }] : []),
  ]
}

/** Whether the shape's own input can show exactly this draft. One that it cannot is shown as JSON, and never hidden. */
export function canShow(shape: Shape, draft: unknown): boolean {
  if (draft === undefined || blanksOf(shape).some(({ value }) => isSame(value, draft))) return true
  switch (shape.kind) {
    case 'object':
      return isRecord(draft) && Object.entries(shape.tag).every(([name, value]) => isSame(draft[name], value))
    case 'union':
      return optionIndexOf(shape.options, draft) >= 0 || pickOf(shape, draft) !== undefined
    case 'ticks': {
      if (!Array.isArray(draft)) return false
      const ticked = new Set(draft.map((item) => optionIndexOf(shape.options, item)))
      return !ticked.has(-1) && ticked.size === draft.length
    }
    case 'rows':
      return Array.isArray(draft)
    case 'json':
      return true
    default: {
      const typed = valueOfText(shape, textOfValue(shape, draft))
      return typed instanceof Unreadable === draft instanceof Unreadable && isSame(typed, draft)
    }
  }
}

export function optionIndexOf(options: Option[], draft: unknown): number {
  if (draft instanceof Picked) return -1
  return options.findIndex(({ value }) => isSame(value, draft))
}

/** The branch that a draft belongs to: the one that the person chose, or else the one that fits it best. */
export function pickOf({ options, branches }: UnionShape, draft: unknown): Picked | undefined {
  if (draft instanceof Picked) return draft.branch < branches.length ? draft : undefined
  if (draft === undefined || optionIndexOf(options, draft) >= 0) return undefined
  const misfits = branches.map(({ shape }) => {
    if (!canShow(shape, draft)) return Number.POSITIVE_INFINITY
    return shape.kind === 'object' ? othersIn(shape, draft).length : 0
  })
  const fewest = Math.min(...misfits)
  return Number.isFinite(fewest) ? new Picked(misfits.indexOf(fewest), draft) : undefined
}

/** The fields of a draft that its schema does not name: a record's, or those left over from another schema or from JSON. */
export function othersIn({ members, tag, rest }: ObjectShape, draft: unknown): Member[] {
  const names = Object.keys(isRecord(draft) ? draft : {})
  const named = new Set(members.map(({ name }) => name))
  const description = rest ? '' : 'The schema has no such field.'
  return names
    .filter((name) => !Object.hasOwn(tag, name) && !named.has(name))
    .map((name) => ({ name, description, required: rest !== undefined, shape: rest ?? ANY_JSON }))
}

/** The value that a form stands for, and what is wrong with it. An empty field is left out, so that its default applies. */
export function read(shape: Shape, draft: unknown): { value: unknown; problems: Problems } {
  const problems = new Map<string, string>()

  function visit(shape: Shape, given: unknown, required: boolean | undefined, path: string): unknown {
    const value = given === undefined && required ? leastOf(shape) : given
    if (value === undefined) {
      if (required) problems.set(path, REQUIRED)
      return undefined
    }
    const picked = shape.kind === 'union' ? pickOf(shape, value) : undefined
    const branch = picked && (shape as UnionShape).branches[picked.branch]
    if (branch) return visit(branch.shape, picked.value, true, path)
    if (shape.kind === 'object' && isRecord(value) && canShow(shape, value)) {
      const entries = [...shape.members, ...othersIn(shape, value)].map((member) => [
        member.name,
        visit(member.shape, valueAt(value, [member.name]), member.required, pathTo(path, member.name)),
      ])
      return { ...shape.tag, ...Object.fromEntries(entries.filter(([, member]) => member !== undefined)) }
    }
    const problem = value instanceof Unreadable ? value.problem : problemOf(shape.keywords, value)
    if (problem) problems.set(path, problem)
    if (shape.kind !== 'rows' || !Array.isArray(value)) return value
    return value.map((item, index) => visit(shape.item, item, true, pathTo(path, String(index))))
  }

  return { value: visit(shape, draft, true, ''), problems }
}

/** What a required field stands for while it is empty. */
function leastOf({ kind, fallback }: Shape): unknown {
  if (fallback !== undefined) return fallback
  if (kind === 'object') return {}
  return kind === 'lines' || kind === 'ticks' || kind === 'rows' ? [] : undefined
}
