import { render } from 'preact'
import { App } from './layout/app.tsx'
import { ignoreRepeats } from './parts/repeats.ts'
import { Connection } from './state/connection.ts'

const connection = new Connection(new URL(document.body.dataset.endpoint as string, location.href))
connection.open({})
ignoreRepeats()
render(<App connection={connection} />, document.body.appendChild(document.createElement('div')))

// A legacy session would otherwise stay on the server until it expires.
addEventListener('pagehide', () => connection.close())
addEventListener('pageshow', ({ persisted }) => persisted && connection.open({}))
