// Where a request came from.
import type { HttpHead } from './adapter.ts'

export function isLoopbackAddress(address: string): boolean {
  return /^(::1$|(::ffff:)?127\.)/i.test(address)
}

/** The address by which limits tell an anonymous caller, behind so many trusted proxies. */
export function clientAddress(request: HttpHead, proxies: number): string | undefined {
  // Each proxy appends the address that it saw. Anything further left is whatever the client chose to send.
  const hops = proxies > 0 ? request.header('x-forwarded-for')?.split(',') : undefined
  const forwarded = (hops?.at(-proxies) ?? hops?.[0])?.trim()
  const address = forwarded ? withoutPort(forwarded) : request.remoteAddress
  return address?.includes(':') ? networkOf(address) : address
}

function withoutPort(address: string): string {
  return /^\[(.*)\]/.exec(address)?.[1] ?? address.replace(/^([\d.]+):\d+$/, '$1')
}

/** One IPv6 subscriber has a whole /64 of addresses, and so counts as one. */
function networkOf(address: string): string {
  if (address.includes('.') || address === '::1') return address.replace(/^::ffff:/i, '')
  const [head = [], tail = []] = address
    .toLowerCase()
    .split('::')
    .map((half) => half.split(':').filter(Boolean))
  const groups = [...head, ...Array<string>(Math.max(8 - head.length - tail.length, 0)).fill('0'), ...tail]
  return `${groups.slice(0, 4).join(':')}::/64`
}
