import { useState } from 'preact/hooks'

/**
 * Whether to show a stand-in for an input: from when it is needed until it is neither needed nor has the focus.
 * So no input is swapped under the person's hands. The handlers go on the stand-in.
 */
export function useLatch(isNeeded: boolean): [boolean, { onFocus(): void; onBlur(): void }] {
  const [hasFocus, setFocus] = useState(false)
  return [isNeeded || hasFocus, { onFocus: () => setFocus(true), onBlur: () => setFocus(false) }]
}
