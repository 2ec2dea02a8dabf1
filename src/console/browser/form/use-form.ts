import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { type Fields, readJson, writeJson } from '../../../index.ts'
import { isRecord, type Problems, read } from './draft.ts'
import type { Shape } from './shape.ts'
import { Unreadable } from './typing.ts'

interface State {
  draft: unknown
  /** Whether the draft is being edited as JSON, which is sent unchecked. */
  isJson: boolean
}

/** Drafts outlive their form, so that a look at another item or revision loses nothing. */
const kept = new Map<string | undefined, State>()

export interface Form extends State {
  /** For the `<form>` element. */
  ref: { current: HTMLFormElement | null }
  shape: Shape
  /** What the draft stands for, with its mistakes. */
  value: Fields
  isValid: boolean
  /** The problems that the last check found, for as long as they last. */
  problems: Problems
  edit(draft: unknown): void
  /** Goes from the fields to JSON, or back once the JSON can be read. */
  switchView(): void
  /** The value to send. If it has problems, there is none: they are shown, with the focus on the first. */
  check(): Fields | undefined
}

/** The state of a form. One with an `id` keeps its draft for as long as the page lives. */
export function useForm(shape: Shape, { id, initial }: { id?: string; initial?: Fields } = {}): Form {
  const ref = useRef<HTMLFormElement>(null)
  const [state, setState] = useState(kept.get(id) ?? { draft: initial, isJson: false })
  const [flagged, setFlagged] = useState<Problems>(new Map())
  const { draft, isJson } = state
  const { value, problems } = useMemo(() => (isJson ? readWhole(draft) : read(shape, draft)), [shape, state])
  useLayoutEffect(() => void (id && kept.set(id, state)), [id, state])
  useLayoutEffect(() => ref.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [flagged])
  return {
    ...state,
    ref,
    shape,
    value: isRecord(value) ? value : {},
    isValid: problems.size === 0,
    problems: new Map([...problems].filter(([path]) => flagged.has(path))),
    edit: (draft) => setState({ draft, isJson }),
    switchView(): void {
      const isStuck = isJson && problems.size > 0
      setFlagged(new Map(isStuck ? problems : []))
      if (!isStuck) setState({ draft: value, isJson: !isJson })
    },
    check(): Fields | undefined {
      setFlagged(new Map(problems))
      return problems.size === 0 ? (readJson(writeJson(value)) as Fields) : undefined
    },
  }
}

function readWhole(draft: unknown = {}): { value: unknown; problems: Problems } {
  const problem = draft instanceof Unreadable ? draft.problem : 'The arguments must be one JSON object, in braces.'
  return { value: draft, problems: new Map(isRecord(draft) ? [] : [['', problem]]) }
}
