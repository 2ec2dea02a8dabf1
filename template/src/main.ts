// What a desktop host starts. To serve over HTTP instead, call `serve` from the same import.
import { serveStdio } from 'pipit-mcp/node'
import registry from './registry.js'

serveStdio(registry)
