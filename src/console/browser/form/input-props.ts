import type { Source, Sources } from '../completion/sources.ts'
import type { Problems } from './draft.ts'
import type { Labelled } from './field.tsx'
import type { Member, Shape } from './shape.ts'

/** What the input for one part of a draft gets. */
export interface InputProps<Kind extends Shape = Shape> {
  shape: Kind
  draft: unknown
  /** `undefined` leaves the part out. */
  onEdit(draft: unknown): void
  path: string
  problems: Problems
  labelled: Labelled
  /** Where its suggestions come from, if it has any. */
  source?: Source | undefined
  /** The same for the fields within it. */
  sources?: Sources | undefined
}

/** What a field gets: an input with its label. */
export interface MemberProps extends Omit<InputProps, 'shape' | 'labelled'> {
  member: Member
  takesFocus?: boolean
  onRemove?(): void
}
