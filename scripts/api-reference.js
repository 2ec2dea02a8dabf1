// Makes docs/api.md from the TSDoc in the built declarations. Run it with `npm run docs`.
import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

/** The compiler starts each top-level statement, and its comment, at the first column. */
const STATEMENT =
  /^(?:\/\*\*((?:(?!\*\/).)*)\*\/\n)?((?:export|declare|interface|type|import)\b.*?)\n(?=[/a-z]|(?!.))/gms
const DECLARATION = /^export (?:declare )?(?:abstract )?(function|class|const|interface|type) (\w+)/
const RE_EXPORT = /^export (?:type )?(?:\*|\{([^}]*)\})(?: from '(.+)\.ts')?/
const IMPORT = /^import (?:type )?\{([^}]*)\} from '(.+)\.ts'/

/** `a, type b as c` as pairs of the name in the source and the name given to it. */
function namesIn(list) {
  const entries = list.split(',').map((entry) => entry.trim().replace(/^type /, ''))
  return entries.filter(Boolean).map((entry) => [entry.split(' as ')[0], entry.split(' as ').at(-1)])
}

/** What a declaration file exports, by name: its kind, its comment and its code. */
function exportsOf(file) {
  const found = new Map()
  const imported = new Map()
  const beside = (path) => exportsOf(join(dirname(file), `${path}.d.ts`))
  for (const [, comment = '', code] of readFileSync(file, 'utf8').matchAll(STATEMENT)) {
    const [, kind, name] = DECLARATION.exec(code) ?? []
    const [isReExport, list, path] = (!name && RE_EXPORT.exec(code)) || []
    const [, importList, importPath] = IMPORT.exec(code) ?? []
    for (const [own, given] of namesIn(importList ?? '')) imported.set(given, () => beside(importPath).get(own))
    if (name) {
      // The overloads of a function are one entry.
      const earlier = found.get(name)
      found.set(name, { kind, comment: earlier?.comment || comment, code: earlier ? `${earlier.code}\n${code}` : code })
    } else if (isReExport && list === undefined) for (const [name, entry] of beside(path)) found.set(name, entry)
    else if (isReExport) {
      for (const [own, given] of namesIn(list)) found.set(given, path ? beside(path).get(own) : imported.get(own)?.())
    }
  }
  return found
}

/** Every public import, with what it exports. */
export function publicApi() {
  const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  return Object.entries(exports)
    .filter(([, { types }]) => types)
    .map(([subpath, { types }]) => ({ name: `pipit-mcp${subpath.slice(1)}`, exports: exportsOf(join(ROOT, types)) }))
}

function section([name, { comment, code }]) {
  const [summary, ...examples] = comment.replace(/^ \* ?/gm, '').split('@example')
  const signature = code
    .replace(/^ *#private;\n/gm, '')
    .replace(/^export (declare )?/gm, '')
    .replace(/^( {4})+/gm, (indent) => indent.slice(indent.length / 2))
    .replace(/;$/gm, '')
  // These are fragments, so they are not marked as the `ts` snippets that the tests run.
  const block = (text) => `\`\`\`typescript\n${text.trim()}\n\`\`\``
  return [
    `### ${name}`,
    summary.trim(),
    block(signature),
    ...examples.map((example) => `Example:\n\n${block(example)}`),
  ].join('\n\n')
}

export function apiReference() {
  const imports = publicApi()
  const isType = ([, { kind }]) => Number(kind === 'interface' || kind === 'type')
  const ordered = (exports) => [...exports].sort((a, b) => isType(a) - isType(b) || a[0].localeCompare(b[0], 'en'))
  const values = (exports) => ordered(exports).flatMap((entry) => (isType(entry) ? [] : `\`${entry[0]}\``))
  return `${[
    '# API reference',
    'Every public name, by import: functions and classes first, then types. `npm run docs` makes this page from the TSDoc.',
    [
      '| Import | Gives |',
      '|---|---|',
      ...imports.map(
        ({ name, exports }) => `| [\`${name}\`](#${name.replace('/', '')}) | ${values(exports).join(', ')} |`,
      ),
    ].join('\n'),
    ...imports.flatMap(({ name, exports }) => [`## ${name}`, ...ordered(exports).map(section)]),
  ].join('\n\n')}\n`
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(join(ROOT, 'docs/api.md'), apiReference())
