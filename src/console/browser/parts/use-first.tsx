import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../text.ts'

const STEP = 200

/** The first few of a list and any that are needed, and a button for more while there are any. */
export function useFirst<T>(
  all: readonly T[],
  initial: number,
  isNeeded?: (item: T, index: number) => boolean,
): [T[], JSX.Element | false] {
  const [shown, setShown] = useState(initial)
  const first = isNeeded ? all.filter((item, index) => index < shown || isNeeded(item, index)) : all.slice(0, shown)
  const left = all.length - first.length
  const more = left > 0 && (
    <button type="button" class="quiet more" onClick={() => setShown(shown + STEP)}>
      Show {left > STEP ? `${STEP} of ${count(left)}` : left} more
    </button>
  )
  return [first, more]
}
