import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { Icon } from './icon.tsx'

const CONFIRM_MS = 1500

/** Browsers give no clipboard to a page on plain HTTP, unless it is local. There is then no button. */
export function CopyButton({ text }: { text: () => string }): JSX.Element | null {
  const [label, setLabel] = useState('Copy')
  useEffect(() => {
    const timer = setTimeout(setLabel, CONFIRM_MS, 'Copy')
    return () => clearTimeout(timer)
  }, [label])
  if (!navigator.clipboard) return null
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text()).then(
      () => setLabel('Copied'),
      () => setLabel('Not allowed'),
    )
  return (
    <button type="button" class="quiet" onClick={copy}>
      <Icon name={label === 'Copied' ? 'check' : 'copy'} />
      <span aria-live="polite">{label}</span>
    </button>
  )
}
