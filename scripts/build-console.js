// Bundles the console's scripts and styles for the browser, into a module of strings that any runtime can serve.
import { createHash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { build } from 'esbuild'

/** The client loads this when it first checks a tool's output. It is a third of the page, so it is a file of its own. */
const VALIDATOR = 'src/schema/schema.ts'

// The page's files differ only in their query, which no relative import can name. So the script works the address out.
const validatorOnDemand = {
  name: 'validator-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: /schema\.ts$/ }, ({ kind, path, resolveDir }) => {
      const isValidator = kind === 'dynamic-import' && resolve(resolveDir, path) === resolve(VALIDATOR)
      return isValidator ? { path: 'VALIDATOR_URL', external: true } : undefined
    })
  },
}

/** Writes dist/console-assets.js, and resolves to the files that went into it. */
export async function buildConsole() {
  const { outputFiles, metafile } = await build({
    entryPoints: {
      script: 'src/console/browser/main.tsx',
      styles: 'src/console/browser/styles/index.css',
      validator: VALIDATOR,
      sandbox: 'src/console/browser/apps/sandbox-proxy.ts',
    },
    outdir: 'dist',
    write: false,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome120', 'firefox125', 'safari17'],
    plugins: [validatorOnDemand],
    banner: { js: '/*! Third-party licences: pipit-mcp/dist/THIRD-PARTY-LICENSES.txt */' },
    metafile: true,
  })
  const textOf = (name) => outputFiles.find(({ path }) => path.endsWith(name)).text
  const script = textOf('script.js').replaceAll('"VALIDATOR_URL"', 'import.meta.url.replace(/js$/,"validator.js")')
  const [styles, validator] = [textOf('styles.css'), textOf('validator.js')]
  const hash = createHash('sha256').update(script).update(styles).update(validator).digest('hex').slice(0, 12)
  const exports = Object.entries({ script, styles, validator, sandbox: textOf('sandbox.js'), hash }).map(
    ([name, text]) => `export const ${name} = ${JSON.stringify(text)}\n`,
  )
  writeFileSync('dist/console-assets.js', exports.join(''))
  return Object.keys(metafile.inputs)
}
