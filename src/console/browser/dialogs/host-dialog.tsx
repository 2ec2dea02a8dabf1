import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { CopyButton } from '../parts/copy-button.tsx'
import { Switcher } from '../parts/switcher.tsx'
import { Dialog } from './dialog.tsx'
import { configFor, HOSTS, type Host } from './host-configs.ts'

interface Props {
  serverName: string
  endpoint: URL
  hasToken: boolean
  onDismiss(): void
}

export function HostDialog({ serverName, endpoint, hasToken, onDismiss }: Props): JSX.Element {
  const [host, setHost] = useState<Host>('VS Code')
  const { where, text, note, tokenNote } = configFor(host, serverName, endpoint.href, hasToken)
  return (
    <Dialog title="Add this server to a host" onDismiss={onDismiss}>
      <div class="fields">
        <Switcher label="Host" options={HOSTS} chosen={host} onChoose={setHost} />
        <div class="result">
          <div class="result-head">
            <span class="muted">{where}</span>
            <CopyButton key={host} text={() => text} />
          </div>
          <div class="blocks">
            <pre class="code">{text}</pre>
          </div>
        </div>
        {note && <p class="muted">{note}</p>}
        {hasToken && <p class="muted">{tokenNote}</p>}
      </div>
    </Dialog>
  )
}
