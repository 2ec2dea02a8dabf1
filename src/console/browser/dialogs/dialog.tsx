import type { ComponentChildren, JSX } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'
import { Boundary } from '../parts/boundary.tsx'
import { Icon } from '../parts/icon.tsx'

interface Props {
  title: string
  /** The person pressed Escape or the cross. */
  onDismiss(): void
  children: ComponentChildren
}

/** A modal dialog, open for as long as it is drawn. */
export function Dialog({ title, onDismiss, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null)
  const id = useId()
  useLayoutEffect(() => {
    const element = dialog.current
    // The focus starts on the title, so that an Enter meant for the form beneath answers nothing.
    element?.showModal()
    return () => element?.close()
  }, [])
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onDismiss}>
      <div class="dialog-head">
        <h2 id={id} tabIndex={-1}>
          {title}
        </h2>
        <button type="button" class="quiet" aria-label="Dismiss" onClick={onDismiss}>
          <Icon name="close" />
        </button>
      </div>
      <Boundary>{children}</Boundary>
    </dialog>
  )
}
