import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from '../parts/icon.tsx'
import { Figure } from '../results/block.tsx'
import { Code } from '../results/code.tsx'
import type { Row } from '../state/traffic.ts'
import { count, duration } from '../text.ts'

/** One line of the traffic log, which opens to show its messages. */
export function TrafficRow({ row }: { row: Row }): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  const { direction, method, about, state, message, response, status } = row
  return (
    <li class={`traffic ${state}`}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={direction} />
        <span class="unseen">{direction}</span>
        <span class="traffic-what">
          {row.party && <span class="tag">{row.party}</span>}
          <span class="traffic-method">{method}</span> {about}
        </span>
        <span class="traffic-timing">
          {[timingOf(row), row.times > 1 && `× ${count(row.times)}`].filter(Boolean).join(' ')}
        </span>
      </button>
      {isOpen && (
        <div class="blocks">
          {message && (
            <Figure caption={[row.id === undefined ? 'Message' : 'Request']}>
              <Code text={message} isJson />
            </Figure>
          )}
          {(response || status) && (
            <Figure
              caption={[status || response?.startsWith('{') ? 'Response' : 'No response', status && `HTTP ${status}`]}
            >
              <Code text={response ?? ''} isJson={response?.startsWith('{')} />
            </Figure>
          )}
        </div>
      )}
    </li>
  )
}

function timingOf({ state, status, ms = 0 }: Row): string {
  if (state === 'told') return ''
  if (state === 'answered') return duration(ms)
  return state === 'failed' ? `${status ? `HTTP ${status}` : 'failed'}, ${duration(ms)}` : state
}
