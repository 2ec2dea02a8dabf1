import type { JsonRpcMessage } from '../../../index.ts'
import { allowOf, enforce, type Grants, reachesThisMachine } from './policy.ts'
import {
  OPAQUE_SANDBOX,
  PROXY_READY,
  RESOURCE_READY,
  SANDBOX,
  SANDBOX_HOST_START,
  SANDBOX_METHODS,
} from './sandbox-protocol.ts'

/** How long a page that has loaded may take to say that it is the sandbox. */
const READY_MS = 1000

const isLocal = location.protocol === 'http:' && ['localhost', '127.0.0.1'].includes(location.hostname)

/** The sandbox's page is served by the console's own route, under another name or as an opaque origin. */
function sandboxPage(hostname = location.hostname): URL {
  return Object.assign(new URL('?asset=sandbox', location.href), { hostname })
}

// An app can navigate its sandbox. The server's policy knows neither the port nor the path, so it allows more than this.
const { origin, port, pathname } = sandboxPage()
if (isLocal) enforce(`frame-src ${origin}${pathname} http://*.localhost:${port || 80}${pathname}`)

interface Listener {
  onMessage(message: unknown): void
  /** The sandbox's page could not be loaded. */
  onFailure(): void
}

/** The frame in which one app runs, on an origin that nothing else has. */
export class Sandbox {
  readonly frame = document.createElement('iframe')
  readonly #closing = new AbortController()
  #hasResource = false

  constructor(html: string, { csp, permissions }: Grants, { onMessage, onFailure }: Listener) {
    const { frame } = this
    const { signal } = this.#closing
    // Servers on this machine trust pages on it, so an app that may reach one gets an origin that nobody trusts.
    let isOpaque = !isLocal || reachesThisMachine(csp)
    const load = (): void => {
      const name = `${SANDBOX_HOST_START}${crypto.getRandomValues(new Uint32Array(2)).join('')}.localhost`
      frame.setAttribute('sandbox', isOpaque ? OPAQUE_SANDBOX : SANDBOX)
      frame.src = sandboxPage(isOpaque ? undefined : name).href
    }
    const checkLoaded = (): void => {
      if (this.#hasResource || signal.aborted) return
      if (isOpaque) onFailure()
      else {
        // A browser may not resolve the name, and a server may refuse it.
        isOpaque = true
        load()
      }
    }
    const hear = ({ source, data }: MessageEvent): void => {
      if (source !== frame.contentWindow) return
      if (!String(data?.method).startsWith(SANDBOX_METHODS)) onMessage(data)
      else if (data.method === PROXY_READY && !this.#hasResource) {
        this.#hasResource = true
        this.post({ jsonrpc: '2.0', method: RESOURCE_READY, params: { html, csp, permissions } })
      }
    }
    addEventListener('message', hear, { signal })
    frame.addEventListener('load', () => setTimeout(checkLoaded, READY_MS), { signal })
    Object.assign(frame, { title: 'App', allow: allowOf(permissions), referrerPolicy: 'no-referrer' })
    load()
  }

  post(message: JsonRpcMessage): void {
    // An opaque origin has no name to address. The page's policy lets this frame show nothing but the sandbox.
    this.frame.contentWindow?.postMessage(message, '*')
  }

  /** Takes the frame off the page at once, and where the browser can, keeps it running until `done` settles. */
  async close(done: Promise<unknown>): Promise<void> {
    const body: HTMLElement & { moveBefore?(node: Node, child: null): void } = document.body
    this.frame.hidden = true
    if (this.frame.isConnected) body.moveBefore?.(this.frame, null)
    await done
    this.#closing.abort()
    this.frame.remove()
  }
}
