// A page that shows one call's app with the official client and host bridge, and nothing of Pipit's.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from '@modelcontextprotocol/ext-apps/app-bridge'

const { url, tool: name, args } = Object.fromEntries(new URLSearchParams(location.search))
const info = { name: 'official-host', version: '1.0.0' }
const extensions = { 'io.modelcontextprotocol/ui': { mimeTypes: [RESOURCE_MIME_TYPE] } }
const client = new Client(info, { capabilities: { extensions } })
await client.connect(new StreamableHTTPClientTransport(new URL(url)))

const tool = (await client.listTools()).tools.find((tool) => tool.name === name)
const { contents } = await client.readResource({ uri: getToolUiResourceUri(tool) })
const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', width: 700, height: 520 })
document.body.append(frame)

const bridge = new AppBridge(client, info, { serverTools: {} }, { hostContext: { theme: 'dark' } })
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: JSON.parse(args) })
  await bridge.sendToolResult(await client.callTool({ name, arguments: JSON.parse(args) }))
}
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow))
frame.srcdoc = contents[0].text
