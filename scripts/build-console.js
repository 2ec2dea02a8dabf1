// Bundles the console's script and styles for the browser, into a module of strings that any runtime can serve.
import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'

/** Writes dist/console-assets.js, and resolves to the files that went into it. */
export async function buildConsole() {
  const { outputFiles, metafile } = await build({
    entryPoints: { script: 'src/console/browser/main.tsx', styles: 'src/console/browser/styles/index.css' },
    outdir: 'dist',
    write: false,
    bundle: true,
    minify: true,
    format: 'iife',
    target: ['chrome120', 'firefox125', 'safari17'],
    define: { PACKAGE_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
    banner: { js: '/*! Third-party licences: pipit-mcp/dist/THIRD-PARTY-LICENSES.txt */' },
    metafile: true,
  })
  const [script, styles] = ['.js', '.css'].map((ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text)
  const hash = createHash('sha256').update(script).update(styles).digest('hex').slice(0, 12)
  const exports = Object.entries({ script, styles, hash }).map(
    ([name, text]) => `export const ${name} = ${JSON.stringify(text)}\n`,
  )
  writeFileSync('dist/console-assets.js', exports.join(''))
  return Object.keys(metafile.inputs)
}
