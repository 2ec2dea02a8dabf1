interface NodeModules {
  child_process: typeof import('node:child_process')
  crypto: typeof import('node:crypto')
  'fs/promises': typeof import('node:fs/promises')
  http: typeof import('node:http')
  os: typeof import('node:os')
  path: typeof import('node:path')
}

/** Loads a Node module on first use. The name is computed so that a bundler for another runtime passes it by. */
export function nodeModule<Name extends keyof NodeModules>(name: Name): Promise<NodeModules[Name]> {
  return import(/* @vite-ignore */ /* webpackIgnore: true */ `node:${name}`).catch((cause) => {
    const advice = 'Here, give oauth() your own `authorize` and `store`.'
    throw new Error(`Browser sign-in and fileTokenStore() need node:${name}. ${advice}`, { cause })
  })
}
