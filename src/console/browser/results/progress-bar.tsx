import type { JSX } from 'preact'
import type { Progress } from '../../../index.ts'
import { textOf } from '../text.ts'

export function ProgressBar({ progress, onCancel }: { progress?: Progress; onCancel(): void }): JSX.Element {
  const share = Number(progress?.progress) / Number(progress?.total)
  const isKnown = Number.isFinite(share)
  return (
    <div class="running">
      <span class="running-message">{textOf(progress?.message) || 'Waiting for the server…'}</span>
      <span class="muted">{isKnown ? `${Math.round(share * 100)}%` : textOf(progress?.progress)}</span>
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
      {isKnown ? <progress key="known" aria-label="Progress" value={share} /> : <progress aria-label="Progress" />}
    </div>
  )
}
