import type { Connector } from './connector.ts'

/** Sends through a `fetch`. That looks the host up by itself, so addresses can only be checked beforehand. */
export function connectThrough(send: typeof fetch): Connector {
  return async (url, init, { resolve, check }) => {
    if (resolve && !/^\[|^[\d.]+$/.test(url.hostname)) await check(await resolve(url.hostname))
    return send(url.href, { ...init, redirect: 'manual' })
  }
}

export const connect: Connector = connectThrough((url, init) => fetch(url, init))
