import { serveStdio } from 'pipit-mcp/node'
import { shop } from './shop.js'

serveStdio(shop(process.argv[2]))
