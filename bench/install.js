import { execSync } from 'node:child_process'
import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Installs a side package from its lock file, unless all that it lists is there at the locked version. */
export function install(folder, { scripts = false } = {}) {
  const read = (...path) => (existsSync(join(folder, ...path)) ? JSON.parse(readFileSync(join(folder, ...path))) : {})
  const { dependencies, devDependencies } = read('package.json')
  const { packages } = read('package-lock.json')
  const isCurrent = (name) =>
    read('node_modules', name, 'package.json').version === packages[`node_modules/${name}`].version
  if (Object.keys({ ...dependencies, ...devDependencies }).every(isCurrent)) return
  // `npm ci` would empty the folder that the link leads to, which other checkouts use.
  if (lstatSync(join(folder, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Error(`${join(folder, 'node_modules')} is a link, and is out of date. Run "npm ci" where it leads.`)
  }
  execSync(`npm ci --include=dev --ignore-scripts=${!scripts}`, { cwd: folder, stdio: ['ignore', 2, 2] })
}
