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
  const { direction, method, about, state, message, response } = row
  return (
    <li class={`traffic ${state}`}>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={direction} />
        <span class="unseen">{direction}</span>
        <span class="traffic-what">
          <span class="traffic-method">{method}</span> {about}
        </span>
        <span class="traffic-timing">{timingOf(row)}</span>
      </button>
      {isOpen && (
        <div class="blocks">
          <Figure caption={[state === 'told' ? 'Notification' : 'Request']}>
            <Code text={message} isJson />
          </Figure>
          {response && (
            <Figure caption={['Response']}>
              <Code text={response} isJson />
            </Figure>
          )}
        </div>
      )}
    </li>
  )
}

function timingOf({ state, times, ms = 0 }: Row): string {
  if (state === 'told') return times > 1 ? `× ${count(times)}` : ''
  if (state === 'answered') return duration(ms)
  return state === 'failed' ? `failed, ${duration(ms)}` : state
}
