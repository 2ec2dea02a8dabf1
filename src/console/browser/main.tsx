import { render } from 'preact'
import { App } from './layout/app.tsx'
import { ignoreRepeats } from './parts/repeats.ts'
import { Connection } from './state/connection.ts'
import { handOverSignIn, SignIn } from './state/sign-in.ts'

const root = document.body.appendChild(document.createElement('div'))

if (handOverSignIn()) {
  render(<p class="empty">You can close this tab and go back to the console.</p>, root)
  window.close()
} else {
  const { endpoint = '', issuer, clientId } = document.body.dataset
  const connection = new Connection(new URL(endpoint, location.href), new SignIn({ issuer, clientId }))
  connection.open({})
  ignoreRepeats()
  render(<App connection={connection} />, root)

  // A legacy session would otherwise stay on the server until it expires.
  addEventListener('pagehide', () => connection.close())
  addEventListener('pageshow', ({ persisted }) => persisted && connection.open({}))
}
