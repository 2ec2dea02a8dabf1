import type { ComponentChildren, JSX } from 'preact'
import { useErrorBoundary } from 'preact/hooks'
import { messageOf } from '../text.ts'

/** Keeps something malformed from taking the rest of the page with it. */
export function Boundary({ children }: { children: ComponentChildren }): JSX.Element {
  const [error] = useErrorBoundary()
  if (!error) return <>{children}</>
  return (
    <p class="problem" role="alert">
      What the server sent cannot be shown here. {messageOf(error)}
    </p>
  )
}
