import type { JSX } from 'preact'
import type { UpstreamState } from '../../../providers/proxy/index.ts'
import { useFirst } from '../parts/use-first.tsx'
import { textOf } from '../text.ts'

const STATES = { idle: 'Idle', connecting: 'Connecting', connected: 'Connected', failed: 'Failed' }

interface Props {
  label: string
  upstreams: UpstreamState[]
  /** How many are shown until the person asks for more. */
  first: number
}

/** Servers behind a gateway, each with the state of this caller's connection to it. */
export function UpstreamList({ label, upstreams, first }: Props): JSX.Element | null {
  const [shown, more] = useFirst(upstreams, first)
  if (upstreams.length === 0) return null
  return (
    <section class="upstreams" aria-label={label}>
      <h2>{label}</h2>
      <ul>
        {shown.map(({ name, state, server, revision, problem }, index) => (
          <li key={index}>
            <strong>{textOf(name)}</strong>
            <span class={`state ${textOf(state)}`}>{STATES[state] ?? textOf(state)}</span>
            <p class="muted">
              {textOf(problem) || [server?.name, server?.version, revision].map(textOf).filter(Boolean).join(' · ')}
            </p>
          </li>
        ))}
      </ul>
      {more}
    </section>
  )
}
