export { http } from '../mcp-use/server.js'
