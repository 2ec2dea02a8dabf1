// The script of the sandbox's page. It puts an app in a frame under the app's policy, and relays its messages.
import { allowOf, enforce, policyOf } from './policy.ts'
import { PROXY_READY, RESOURCE_READY, SANDBOX, SANDBOX_HOST_START, SANDBOX_METHODS } from './sandbox-protocol.ts'

let view: HTMLIFrameElement | undefined

function relay({ source, data }: MessageEvent): void {
  const isReserved = String(data?.method).startsWith(SANDBOX_METHODS)
  if (source === parent && data?.method === RESOURCE_READY && !view) {
    const { html, csp, permissions } = data.params
    enforce(policyOf(csp))
    view = document.createElement('iframe')
    // A frame never gets more than the frame around it has, so in an opaque sandbox this one is opaque too.
    view.setAttribute('sandbox', SANDBOX)
    Object.assign(view, { title: 'App', allow: allowOf(permissions), srcdoc: html })
    document.body.append(view)
  } else if (!isReserved && view) {
    if (source === parent) view.contentWindow?.postMessage(data, '*')
    else if (source === view.contentWindow) parent.postMessage(data, '*')
  }
}

// This page runs whatever HTML it is sent, so it must never do that on the origin of the console or of its server.
const isApart = origin === 'null' || new RegExp(`^${SANDBOX_HOST_START}\\w+\\.localhost$`).test(location.hostname)
if (isApart && parent !== window) {
  addEventListener('message', relay)
  parent.postMessage({ jsonrpc: '2.0', method: PROXY_READY, params: {} }, '*')
}
