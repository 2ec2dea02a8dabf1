import type { JSX } from 'preact'
import { type Fields, PROTOCOL_VERSIONS, ServerError } from '../../../index.ts'
import { useCell } from '../state/cell.ts'
import type { Connection } from '../state/connection.ts'
import type { Outcome } from '../state/runs.ts'
import { textOf } from '../text.ts'

const [NEWEST] = PROTOCOL_VERSIONS

/** Points to the newest revision where a call failed for want of a capability, since an older one cannot declare them all. */
export function RevisionAdvice({
  outcome,
  connection,
}: {
  outcome: Outcome
  connection: Connection
}): JSX.Element | null {
  const revision = useCell(connection.status).client?.revision
  if (revision === NEWEST || !lacksCapability(outcome)) return null
  return (
    <p class="advice">
      The console is speaking {revision}, which may be too old for this.
      <button type="button" onClick={() => connection.open({ revision: NEWEST })}>
        Switch to {NEWEST}
      </button>
    </p>
  )
}

function lacksCapability(outcome: Outcome): boolean {
  // A tool's error has no code, only words.
  if (outcome.kind === 'tool')
    return outcome.result.isError === true && /capabilit/i.test(textOf(outcome.result.content))
  const error = outcome.kind === 'error' && outcome.error
  return error instanceof ServerError && (error.data as Fields | undefined)?.requiredCapabilities !== undefined
}
