import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Draft, Problems } from './draft.ts'

/** Drafts outlive their form, so that a look at another item or revision loses nothing. */
const kept = new Map<string, Draft>()

export interface Form {
  /** For the `<form>` element. */
  ref: { current: HTMLFormElement | null }
  draft: Draft
  problems: Problems
  /** With no text, the field is taken out of the draft. */
  set(path: string, text: string | undefined): void
  /** Shows the problems, with the focus on the first. True if there are none. */
  passes(problems: Problems): boolean
}

/** The state of a form. One with an `id` keeps its draft for as long as the page lives. */
export function useForm({ id, initial }: { id?: string; initial?: Draft }): Form {
  const ref = useRef<HTMLFormElement>(null)
  const [draft, setDraft] = useState<Draft>(kept.get(id ?? '') ?? initial ?? new Map())
  const [problems, setProblems] = useState<Problems>(new Map())
  const [attempts, setAttempts] = useState(0)
  useLayoutEffect(() => void (id && kept.set(id, draft)), [id, draft])
  useLayoutEffect(() => ref.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [attempts])
  return {
    ref,
    draft,
    problems,
    set(path, text): void {
      setDraft((draft) => changed(draft, path, text))
      setProblems((problems) => changed(problems, path, undefined))
    },
    passes(found): boolean {
      setProblems(found)
      setAttempts(attempts + 1)
      return found.size === 0
    },
  }
}

function changed(texts: Draft, path: string, text: string | undefined): Draft {
  const copy = new Map(texts)
  if (text === undefined) copy.delete(path)
  else copy.set(path, text)
  return copy
}
