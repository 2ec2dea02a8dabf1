import type { JSX } from 'preact'
import type { TextProps } from '../form/text-area.tsx'
import { Combobox } from './combobox.tsx'
import type { Source } from './sources.ts'

/** A combobox for each line of the text, and an empty one for the next. No character within an item has a meaning. */
export function CompletingList({
  labelled,
  text,
  placeholder,
  onText,
  source,
}: TextProps & { source: Source }): JSX.Element {
  const lines = text.split('\n')
  const rows = lines.at(-1) === '' ? lines : [...lines, '']
  return (
    <div class="rows">
      {rows.map((row, index) => {
        const set = (changed: string): void => onText(rows.with(index, changed).join('\n').replace(/\n+$/, ''))
        return (
          <Combobox
            key={index}
            labelled={index === 0 ? labelled : { ...labelled, id: `${labelled.id}-${index}` }}
            source={source}
            text={row}
            placeholder={index === 0 ? placeholder?.replaceAll('\n', ', ') : 'Another'}
            onText={set}
            onLines={set}
          />
        )
      })}
    </div>
  )
}
