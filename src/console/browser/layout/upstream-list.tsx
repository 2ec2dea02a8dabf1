import type { JSX } from 'preact'
import type { UpstreamState } from '../../../providers/proxy/index.ts'
import { textOf } from '../text.ts'

const STATES = { idle: 'Idle', connecting: 'Connecting', connected: 'Connected', failed: 'Failed' }

/** Servers behind a gateway, each with the state of this caller's connection to it. */
export function UpstreamList({ label, upstreams }: { label: string; upstreams: UpstreamState[] }): JSX.Element | null {
  if (upstreams.length === 0) return null
  return (
    <section class="upstreams" aria-label={label}>
      <h2>{label}</h2>
      <ul>
        {upstreams.map(({ name, state, server, revision, problem }, index) => (
          <li key={index}>
            <strong>{textOf(name)}</strong>
            <span class={`state ${textOf(state)}`}>{STATES[state] ?? textOf(state)}</span>
            <p class="muted">
              {textOf(problem) || [server?.name, server?.version, revision].map(textOf).filter(Boolean).join(' · ')}
            </p>
          </li>
        ))}
      </ul>
    </section>
  )
}
