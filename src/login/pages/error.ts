import type { Refusal } from '../refusal.ts'
import { html, page } from './page.ts'

/** For a failure that cannot be passed on, because no client's address has been checked. */
export function errorPage({ status, code, message }: Refusal, serverName: string): Response {
  const content = html`<h1>Cannot sign in</h1>
<p class="problem">${message}</p>
<p>No access has been given from this page. You can close it.</p>
<p class="muted">Error code: <code>${code}</code></p>`
  return page(status, `Sign-in to ${serverName} failed`, serverName, content)
}
