import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import manifest from './package.json' with { type: 'json' }

const inRepository = (path: string) => fileURLToPath(new URL(path, import.meta.url))

// Tests import the package by name. In the test's own process that name is the source; child processes get dist/.
const source = Object.entries(manifest.exports).flatMap(([subpath, target]) =>
  typeof target === 'string'
    ? []
    : {
        find: new RegExp(`^pipit-mcp${subpath.slice(1)}$`),
        replacement: inRepository(target.types.replace('dist/types', 'src').replace('.d.ts', '.ts')),
      },
)

export default defineConfig({
  resolve: {
    alias: [
      ...source,
      { find: '#sha256', replacement: inRepository('src/node/sha256.ts') },
      { find: '#platform', replacement: inRepository('src/node/platform.ts') },
      { find: '#connect', replacement: inRepository('src/network/connect-node.ts') },
      { find: '#machine', replacement: inRepository('src/providers/proxy/config/machine-node.ts') },
      { find: '#send', replacement: inRepository('src/client/transports/http/node-sender.ts') },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/installed.ts',
    // Most tests wait on sockets and processes, so no core is kept back.
    maxWorkers: '100%',
    testTimeout: 30_000,
    hookTimeout: 60_000,
    // A busy machine must not fail a test that only waits for something to happen.
    expect: { poll: { timeout: 15_000 } },
  },
})
