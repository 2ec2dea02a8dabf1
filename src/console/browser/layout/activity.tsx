import type { JSX } from 'preact'
import { useMemo, useRef, useState } from 'preact/hooks'
import { Switcher } from '../parts/switcher.tsx'
import { useCell } from '../state/cell.ts'
import type { Connection } from '../state/connection.ts'
import type { Notice } from '../state/notices.ts'
import { TrafficRow } from './traffic-row.tsx'

const LOGS = ['Traffic', 'Notifications'] as const
const TONES = new Map([
  ['warning', 'warn'],
  ...['error', 'critical', 'alert', 'emergency'].map((level) => [level, 'bad'] as const),
])

/** The two logs: every message, and what the server said unasked. */
export function Activity({ connection: { traffic, notices } }: { connection: Connection }): JSX.Element {
  const [log, setLog] = useState<(typeof LOGS)[number]>('Traffic')
  const rows = useCell(traffic.rows)
  const all = useCell(notices.all)
  const lastSeen = useRef(-1)
  if (log === 'Notifications') lastSeen.current = all[0]?.serial ?? lastSeen.current
  const unseen = all.filter(({ serial }) => serial > lastSeen.current).length
  const trafficRows = useMemo(() => rows.map((row) => <TrafficRow key={row.serial} row={row} />), [rows])
  const items = log === 'Traffic' ? trafficRows : all.map((notice) => <NoticeRow key={notice.serial} notice={notice} />)
  const clear = (): void => {
    if (log === 'Traffic') traffic.rows.value = []
    else notices.all.value = []
  }
  return (
    <aside aria-label="Activity">
      <div class="activity-head">
        <Switcher label="Log" options={LOGS} chosen={log} onChoose={setLog} counts={{ Notifications: unseen }} />
        <button type="button" class="quiet" onClick={clear}>
          Clear
        </button>
      </div>
      {items.length > 0 ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must be able to scroll it
        <ol key={log} aria-label={log} tabIndex={0}>
          {items}
        </ol>
      ) : (
        <p class="empty">
          {log === 'Traffic'
            ? 'No messages.'
            : 'Log messages, changed lists and updates of watched resources come here.'}
        </p>
      )}
    </aside>
  )
}

function NoticeRow({ notice: { at, label, text } }: { notice: Notice }): JSX.Element {
  return (
    <li class="notice">
      <span class={`tag ${TONES.get(label) ?? ''}`}>{label}</span>
      <span class="notice-text">{text}</span>
      <time>{at.toTimeString().slice(0, 8)}</time>
    </li>
  )
}
