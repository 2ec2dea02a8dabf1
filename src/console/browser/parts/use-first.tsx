import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../text.ts'

const STEP = 200

/** The first few of a list, and a button for more while there are any. */
export function useFirst<T>(all: readonly T[], initial: number): [T[], JSX.Element | false] {
  const [shown, setShown] = useState(initial)
  const left = all.length - shown
  const more = left > 0 && (
    <button type="button" class="quiet more" onClick={() => setShown(shown + STEP)}>
      Show {left > STEP ? `${STEP} of ${count(left)}` : left} more
    </button>
  )
  return [all.slice(0, shown), more]
}
