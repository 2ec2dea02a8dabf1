import { serveStdio } from 'pipit-mcp/node'
import { desk } from './desk.js'

const [revision] = process.argv.slice(2)
serveStdio(
  desk({ protocolVersions: revision && [revision] }).tool('env', {}, () => ({ ...process.env, cwd: process.cwd() })),
)
