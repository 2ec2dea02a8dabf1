// The ways in which a registry under test is put before its client. A test asks the layout what its items are called.
import { Registry } from 'pipit-mcp'

/**
 * `around(registry, name, options)` gives the registry to serve, which has the same name and options.
 * `name` and `uri` give a name or URI as the client knows it.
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
}
