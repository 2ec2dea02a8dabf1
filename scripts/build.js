// Bundles each public import into dist/. A few shared chunks load much sooner than a file per module.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, relative, resolve } from 'node:path'
import { build } from 'esbuild'
import { buildCommand } from './build-command.js'
import { buildConsole } from './build-console.js'

const manifest = JSON.parse(readFileSync('package.json', 'utf8'))

const publicImports = Object.values(manifest.exports)
  .filter(({ types }) => types)
  .map((target) => [basename(target.default, '.js'), target.types.replace('dist/types', 'src').replace('.d.ts', '.ts')])

const entries = {
  ...Object.fromEntries(publicImports),
  'sha256-web': 'src/server/conversation/sha256.ts',
  'sha256-node': 'src/node/sha256.ts',
  'platform-web': 'src/runtime/platform.ts',
  'platform-node': 'src/node/platform.ts',
  'connect-fetch': 'src/network/connect-fetch.ts',
  'connect-node': 'src/network/connect-node.ts',
  machine: 'src/providers/proxy/config/machine.ts',
  'machine-node': 'src/providers/proxy/config/machine-node.ts',
  'send-fetch': 'src/client/transports/http/fetch-sender.ts',
  'send-node': 'src/client/transports/http/node-sender.ts',
}

/** ES modules cannot `require` Node's own modules, as cross-spawn does, so each such call becomes an import. */
const builtinsAsImports = {
  name: 'builtins-as-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:]+$/ }, ({ kind, path }) =>
      kind === 'require-call' && isBuiltin(path)
        ? { path: path.replace('node:', ''), namespace: 'builtin' }
        : undefined,
    )
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({ contents: `export * from 'node:${path}'` }))
  },
}

/**
 * esbuild makes a chunk for each set of entries that share a module, which would cut the root import into twenty files, and
 * Node takes as long to load those as to compile them. With the root imported by every entry, it stays in one chunk.
 * The root itself imports `#platform`, so those entries are left as they are.
 */
const rootInOneChunk = {
  name: 'root-in-one-chunk',
  setup(bundler) {
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) =>
      (kind === 'entry-point' || kind === 'dynamic-import') && basename(path) !== 'platform.ts'
        ? { path: `./${relative('.', resolve(resolveDir, path))}`, namespace: 'entry' }
        : undefined,
    )
    bundler.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({
      contents: `export {} from './src/index.ts'\nexport * from ${JSON.stringify(path)}`,
      resolveDir: '.',
    }))
  },
}

rmSync('dist', { recursive: true, force: true })
const { metafile } = await build({
  entryPoints: entries,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  // This keeps the installed package within 7 MiB. Lines stay short, since Node prints the line of an uncaught error.
  minify: true,
  lineLimit: 200,
  format: 'esm',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  target: 'node20',
  // An engine checks a literal with `\p{…}` when it loads the file, and a `new RegExp` only when that line runs.
  supported: { 'regexp-unicode-property-escapes': false },
  external: ['node:*', '#*', ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })],
  plugins: [builtinsAsImports, rootInOneChunk],
  metafile: true,
})

// esbuild has a file import even those chunks of which it uses nothing. The package has no side effects, so those imports go.
for (const file of Object.keys(metafile.outputs)) {
  writeFileSync(file, readFileSync(file, 'utf8').replace(/\bimport"\.\/(chunks\/)?chunk-\w+\.js";/g, ''))
}

const inputs = [...Object.keys(metafile.inputs), ...(await buildConsole()), ...(await buildCommand())]

// Whatever is bundled ships with its licence.
const bundled = new Set(inputs.flatMap((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []))
const licences = [...bundled].map((folder) => {
  const { name } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
  const own = file ? readFileSync(`${folder}/${file}`, 'utf8') : unshippedLicence(name)
  // A package that has others bundled into it lists their licences here.
  const inner = `${folder}/dist/THIRD_PARTY_LICENSES`
  return [name, own, ...(existsSync(inner) ? [readFileSync(inner, 'utf8')] : [])].join('\n\n')
})
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences.join('\n\n'))

/** This package leaves its repository's LICENSE.md out of its tarball. The terms are MIT's, as ours are. */
function unshippedLicence(name) {
  if (name !== '@cfworker/json-schema') throw new Error(`${name} ships no licence file. Add its notice here.`)
  return readFileSync('LICENSE', 'utf8').replace(/^Copyright .*/m, 'Copyright (c) 2020 Jeremy Danyow')
}
