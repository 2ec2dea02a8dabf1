// The ways in which a registry under test is put before its client. A test asks the layout what its items are called.
import { PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { proxy } from 'pipit-mcp/proxy'

const proxied = (upstream) => ({
  upstream,
  around: (registry, name, options) =>
    new Registry(name, '1.0', options).mount(proxy(registry, { protocolVersion: upstream }), { prefix: 'far' }),
  name: (name) => `far_${name}`,
  uri: (uri) => uri.replace('://', '://far/'),
})

/**
 * `around(registry, name, options)` gives the registry to serve, which has the same name and options.
 * `name` and `uri` give a name or URI as the client knows it. `upstream` is the revision that a proxy speaks to it.
 */
export const LAYOUTS = {
  direct: { around: (registry) => registry, name: (name) => name, uri: (uri) => uri },
  'mounted two deep': {
    around: (registry, name, options) =>
      new Registry(name, '1.0', options).mount(new Registry('middle', '1.0').mount(registry, { prefix: 'in' }), {
        prefix: 'out',
      }),
    name: (name) => `out_in_${name}`,
    uri: (uri) => uri.replace('://', '://out/in/'),
  },
  ...Object.fromEntries(PROTOCOL_VERSIONS.map((revision) => [`proxied to ${revision}`, proxied(revision)])),
}
