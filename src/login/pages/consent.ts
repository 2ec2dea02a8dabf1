import type { OAuthClient } from '../clients/client.ts'
import { isLoopbackRedirect } from '../clients/redirects.ts'
import { type Html, html, page } from './page.ts'

export interface ConsentQuestion {
  serverName: string
  providerName: string
  client: OAuthClient
  redirectUri: string
  scopes: readonly string[] | undefined
  /** Where the answer is posted, and the sealed request that goes with it. */
  form: { action: string; request: string }
}

export function consentPage({
  serverName,
  providerName,
  client,
  redirectUri,
  scopes,
  form,
}: ConsentQuestion): Response {
  const access = scopes
    ? html`<ul>${scopes.map((scope) => html`<li>${scope}</li>`)}</ul>`
    : 'Everything that your account may do here'
  const content = html`<h1>Allow <bdi>${client.name}</bdi> to use ${serverName} as you?</h1>
<dl>
<div><dt>Application</dt><dd><bdi>${client.name}</bdi> ${provenanceOf(client)}</dd></div>
<div><dt>Access goes to</dt><dd>${destinationOf(redirectUri)}</dd></div>
<div><dt>It asks for</dt><dd>${access}</dd></div>
</dl>
<p>Allow this only if you have just started it yourself. You will then sign in with ${providerName}.</p>
<form method="post" action="${form.action}">
<input type="hidden" name="request" value="${form.request}">
<button type="submit" class="primary" name="decision" value="allow">Allow</button>
<button type="submit" name="decision" value="deny">Deny</button>
</form>`
  return page(200, `Sign in to ${serverName}`, serverName, content)
}

/** Who vouches for the client's name. */
function provenanceOf({ id, source }: OAuthClient): Html {
  if (source === 'author') return html`<small>Known to this server</small>`
  if (source === 'document') return html`<small>Published by <strong>${new URL(id).host}</strong></small>`
  return html`<small class="caution">It chose this name itself. Nobody has checked it.</small>`
}

/** The host is shown as the URL parser gives it, in Punycode, so that look-alike letters show. */
function destinationOf(redirectUri: string): Html {
  const { protocol, host } = new URL(redirectUri)
  if (protocol === 'https:') return html`<strong>${host}</strong>`
  if (isLoopbackRedirect(redirectUri)) {
    return html`<strong>${host}</strong> <small class="caution">A program on this device. Any program there can use this address.</small>`
  }
  return html`<strong>${host ? `${protocol}//${host}` : protocol}</strong> <small>The program on this device that opens such links</small>`
}
