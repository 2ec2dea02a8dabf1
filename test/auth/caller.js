// Waits for the word, then makes one call with the stored tokens: node caller.js URL TOKEN_FILE
import { once } from 'node:events'
import { Client } from 'pipit-mcp'
import { fileTokenStore, oauth } from 'pipit-mcp/auth'

const [url, file] = process.argv.slice(2)
const openBrowser = () => Promise.reject(new Error('Asked to sign in again.'))
const client = new Client(url, { auth: oauth({ store: fileTokenStore(file), openBrowser }) })
process.send('ready')
await once(process, 'message')
const { content } = await client.callTool('read')
await client.close()
process.send(content[0].text, () => process.disconnect())
