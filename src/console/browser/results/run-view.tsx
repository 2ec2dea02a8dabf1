import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { ServerError, writeJson } from '../../../index.ts'
import { writeIndentedJson } from '../../../protocol/json.ts'
import { Boundary } from '../parts/boundary.tsx'
import { CopyButton } from '../parts/copy-button.tsx'
import { Switcher } from '../parts/switcher.tsx'
import { idOf } from '../state/catalog.ts'
import { useCell } from '../state/cell.ts'
import type { Connection } from '../state/connection.ts'
import type { Outcome } from '../state/runs.ts'
import { duration } from '../text.ts'
import { Code } from './code.tsx'
import { OutcomeView } from './outcome-view.tsx'
import { ProgressBar } from './progress-bar.tsx'
import { RevisionAdvice } from './revision-advice.tsx'

const VIEWS = ['Formatted', 'Raw'] as const

/** An item's latest call: its progress, then its outcome. */
export function RunView({ id, connection }: { id: string; connection: Connection }): JSX.Element {
  const run = useCell(connection.runs.byId).get(id)
  const [view, setView] = useState<(typeof VIEWS)[number]>('Formatted')
  const outcome = run?.outcome
  const result = outcome && 'result' in outcome ? outcome.result : undefined
  const verdict = outcome && verdictOf(outcome)
  const area = useRef<HTMLDivElement>(null)
  const stage = run && (outcome ? 'over' : 'running')
  const lastStage = useRef(stage)
  useLayoutEffect(() => {
    // Beneath a long form, the answer would otherwise come unseen.
    if (stage && stage !== lastStage.current) area.current?.scrollIntoView({ block: 'nearest' })
    // The Cancel button may have gone with the focus on it.
    const hasLostFocus = lastStage.current === 'running' && document.activeElement === document.body
    if (hasLostFocus) area.current?.focus({ preventScroll: true })
    lastStage.current = stage
  }, [stage])
  return (
    <div ref={area} class="run" tabIndex={-1}>
      <span class="unseen" role="status">
        {run && (verdict?.text ?? 'Running')}
      </span>
      {run?.taskId && (
        <p class="task">
          The call became the task <a href={`#${idOf('task', run.taskId)}`}>{run.taskId}</a>. Keep this link to come
          back to it.
        </p>
      )}
      {run && !outcome && <ProgressBar progress={run.progress} onCancel={() => run.controller?.abort()} />}
      {outcome && verdict && (
        <section class={`result ${verdict.tone}`} aria-label="Result">
          <div class="result-head">
            <h3>{verdict.text}</h3>
            <span class="muted">{run.ms !== undefined && duration(run.ms)}</span>
            {result && <Switcher label="View" options={VIEWS} chosen={view} onChoose={setView} />}
            {result && <CopyButton text={() => writeIndentedJson(result)} />}
          </div>
          <div class="blocks">
            <Boundary key={view}>
              {result && view === 'Raw' ? <Code text={writeJson(result)} isJson /> : <OutcomeView outcome={outcome} />}
            </Boundary>
            <RevisionAdvice outcome={outcome} connection={connection} />
          </div>
        </section>
      )}
    </div>
  )
}

function verdictOf(outcome: Outcome): { text: string; tone: string } {
  if (outcome.kind === 'cancelled') return { text: 'Cancelled', tone: '' }
  if (outcome.kind === 'error') {
    return { text: outcome.error instanceof ServerError ? `Error ${outcome.error.code}` : 'Failed', tone: 'bad' }
  }
  return outcome.kind === 'tool' && outcome.result.isError
    ? { text: 'Tool error', tone: 'bad' }
    : { text: 'Done', tone: 'good' }
}
