// Makes a checkout runnable: installs what is missing, then builds.
import { execSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const installed = Object.keys({ ...dependencies, ...devDependencies }).every((name) =>
  existsSync(`node_modules/${name}`),
)

const toStderr = { stdio: ['ignore', 2, 2] }
if (!installed) execSync('npm ci --ignore-scripts --include=dev', toStderr)
execSync('npm run --silent build', toStderr)
