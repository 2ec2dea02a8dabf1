// The frame of the login's pages. They have no scripts, load nothing, and cannot be put in a frame.
import { BIRD } from '../../console/bird.ts'
import { randomText } from '../secrets.ts'
import { STYLE } from './style.ts'

/** Markup. Any other value that is put into a page is escaped. */
export class Html {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

type Content = Html | string | readonly Html[]

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: parts }, ...values.map(markupOf)))
}

export function page(status: number, title: string, serverName: string, content: Html): Response {
  const nonce = randomText(16)
  const document = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<link rel="icon" href="data:,">
<style nonce="${nonce}">${new Html(STYLE)}</style>
</head>
<body>
<main>
<header>
<svg viewBox="0 0 32 32" aria-hidden="true"><path class="body" d="${BIRD.body}"/><path class="legs" d="${BIRD.legs}"/><path class="marks" d="${BIRD.marks}"/></svg>
${serverName}
</header>
${content}
</main>
</body>
</html>`
  // There is no form-action. Chrome applies it to every redirect after the POST, and a provider's cannot be known.
  const policy = `default-src 'none'; style-src 'nonce-${nonce}'; img-src data:; base-uri 'none'; frame-ancestors 'none'`
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy,
    'x-frame-options': 'DENY',
    'x-content-type-options': 'nosniff',
    // With no-referrer, a browser would send the form with the origin "null".
    'referrer-policy': 'same-origin',
    'cache-control': 'no-store',
  }
  return new Response(document.text, { status, headers })
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.text
  if (typeof content !== 'string') return content.map(markupOf).join('')
  return content.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
}
