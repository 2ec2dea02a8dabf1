// One gesture does one thing. A double click, a double Enter or a held key must not run a tool twice, or answer a
// question that came up between its two halves.
import { useEffect, useState } from 'preact/hooks'

/** The usual limit for a double click. */
const REST_MS = 500

/** Drops the second click on a button that acts, and the repeats of a held key that would act. */
export function ignoreRepeats(): void {
  const drop = (event: Event): void => {
    event.preventDefault()
    event.stopPropagation()
  }
  const onClick = (event: MouseEvent): void => {
    if (event.detail > 1 && (event.target as Element).closest('.actions button, .running button')) drop(event)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, repeat, shiftKey, ctrlKey, metaKey } = event
    const isInLines = (event.target as Element).matches('.look-lines, .look-json')
    const addsLine = !ctrlKey && !metaKey && (shiftKey || isInLines)
    if (repeat && (key === 'Escape' || (key === 'Enter' && !addsLine))) drop(event)
  }
  addEventListener('click', onClick, { capture: true })
  addEventListener('keydown', onKeyDown, { capture: true })
}

/** Whether `moment`, a time of `performance.now()`, is so recent that a click or key may still belong to what led to it. */
export function useIsResting(moment: number | undefined): boolean {
  const [, redraw] = useState({})
  const leftMs = moment === undefined ? 0 : moment + REST_MS - performance.now()
  useEffect(() => {
    const timer = leftMs > 0 ? setTimeout(redraw, leftMs, {}) : undefined
    return () => clearTimeout(timer)
  })
  return leftMs > 0
}
