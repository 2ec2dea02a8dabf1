// Bundles the `pipit` command with its libraries. It imports the package as any user does, so it splits no chunk of it.
import { chmodSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { build } from 'esbuild'

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

const PUBLIC = new Map([
  [resolve('src/index.ts'), 'pipit-mcp'],
  [resolve('src/node/index.ts'), 'pipit-mcp/node'],
  [resolve('src/auth/index.ts'), 'pipit-mcp/auth'],
  [resolve('src/extensions/tasks/index.ts'), 'pipit-mcp/tasks'],
  [resolve('src/providers/openapi/index.ts'), 'pipit-mcp/openapi'],
  [resolve('src/providers/proxy/index.ts'), 'pipit-mcp/proxy'],
])

const publicImports = {
  name: 'public-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /index\.ts$/ }, ({ path, resolveDir }) => {
      const name = PUBLIC.get(resolve(resolveDir, path))
      return name && { path: name, external: true }
    })
  },
}

/** Writes dist/cli.js, and resolves to the files that went into it. */
export async function buildCommand() {
  const { metafile } = await build({
    entryPoints: { cli: 'src/cli/main.ts', 'cli-worker': 'src/cli/serve/worker.ts' },
    outdir: 'dist',
    chunkNames: 'cli/[name]-[hash]',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: Object.keys(dependencies),
    plugins: [publicImports],
    // commander is CommonJS, and requires Node's own modules.
    banner: { js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);" },
    metafile: true,
  })
  chmodSync('dist/cli.js', 0o755)
  return Object.keys(metafile.inputs)
}
