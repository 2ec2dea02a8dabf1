/** As much of a browser as a sign-in needs: cookies, redirects and one form. `send` delivers each request. */
export function userAgent(send) {
  const jars = new Map()

  async function request(url, init = {}) {
    const { host } = new URL(url)
    const jar = jars.get(host) ?? jars.set(host, new Map()).get(host)
    const cookie = [...jar.values()].join('; ')
    const response = await send(String(url), {
      ...init,
      redirect: 'manual',
      headers: { ...(cookie && { cookie }), ...init.headers },
    })
    for (const set of response.headers.getSetCookie()) jar.set(set.split('=')[0], set.split(';')[0])
    const location = response.headers.get('location')
    return {
      status: response.status,
      headers: response.headers,
      text: await response.text(),
      location: location && new URL(location, url),
    }
  }

  function answer(page, decision = 'allow', headers = {}) {
    const [, action, sealed] = /action="([^"]+)".*name="request" value="([^"]+)"/s.exec(page.text) ?? []
    if (!action) throw new Error(`This is no consent page (${page.status} ${page.location}): ${page.text.slice(-400)}`)
    return request(action, { method: 'POST', headers, body: new URLSearchParams({ request: sealed, decision }) })
  }

  /** From the consent page, by way of the provider, to the login's last answer. */
  async function finish(page) {
    const consented = await answer(page)
    if (consented.location.searchParams.has('error')) return consented
    return request((await request(consented.location)).location)
  }

  return { request, answer, finish, signIn: async (url) => (await finish(await request(url))).location }
}
