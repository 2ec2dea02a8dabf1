// A cookie ties a sign-in to the browser that began it. Nobody can then consent for a client of their own, and have
// another person finish the sign-in.
import type { Addresses } from '../addresses.ts'
import { Refusal } from '../refusal.ts'
import { hashOf, randomText } from '../secrets.ts'

const COOKIE_SECONDS = 3600

/**
 * The cookie to set, and the hash by which to know it later. A browser that has one keeps it. A new one has a name of
 * its own, so that two tabs that open at once do not overwrite each other's.
 */
export async function bindBrowser(
  request: Request,
  addresses: Addresses,
): Promise<{ setCookie: string; hash: string }> {
  const [cookie = `${prefixOf(addresses)}${randomText(6)}=${randomText()}`] = cookiesOf(request, addresses)
  const secure = isHttps(addresses) ? '; Secure' : ''
  return {
    setCookie: `${cookie}; Path=/; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Lax${secure}`,
    hash: await hashOf(cookie),
  }
}

export async function requireSameBrowser(request: Request, addresses: Addresses, hash: string): Promise<void> {
  if ((await Promise.all(cookiesOf(request, addresses).map(hashOf))).includes(hash)) return
  const message =
    'This sign-in was started in another browser, or cookies are blocked. Start again from your application.'
  throw new Refusal('invalid_request', message, 403)
}

/** A site under the same domain gets our cookie sent too, so the form's origin is checked as well. */
export function requireOwnForm({ headers }: Request, { issuer }: Addresses): void {
  const [site, origin] = [headers.get('sec-fetch-site'), headers.get('origin')]
  const isOwn = site ? site === 'same-origin' : origin === null || origin === new URL(issuer).origin
  if (!isOwn) throw new Refusal('invalid_request', 'The answer did not come from the consent page.', 403)
}

function cookiesOf(request: Request, addresses: Addresses): string[] {
  const ours = new RegExp(`^${prefixOf(addresses)}[\\w-]{8}=[\\w-]{43}$`)
  return (request.headers.get('cookie') ?? '').split(/;\s*/).filter((cookie) => ours.test(cookie))
}

/** With `__Host-`, no other host can set the cookie. */
function prefixOf(addresses: Addresses): string {
  return `${isHttps(addresses) ? '__Host-' : ''}pipit-login-`
}

function isHttps({ issuer }: Addresses): boolean {
  return issuer.startsWith('https:')
}
