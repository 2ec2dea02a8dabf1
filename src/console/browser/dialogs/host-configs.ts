// How each host is told of a server. A token is named, and its value is never written.
import { fold } from '../../../completion/fold.ts'

const VARIABLE = 'MCP_TOKEN'
const FROM_ENVIRONMENT = `Set ${VARIABLE} in the environment that the host starts in.`

interface Server {
  /** Lower-case letters, digits and hyphens. */
  name: string
  url: string
  hasToken: boolean
}

export interface HostConfig {
  /** What to do with the text. */
  where: string
  text: string
  /** What else it needs. */
  note?: string
  /** Where the token comes from. */
  tokenNote: string
}

const CONFIGS = {
  'VS Code': ({ name, url, hasToken }) => {
    const input = { type: 'promptString', id: `${name}-token`, description: `Token for ${name}`, password: true }
    const servers = { [name]: { type: 'http', url, headers: bearer(hasToken, `\${input:${input.id}}`) } }
    const text = json({ inputs: hasToken ? [input] : undefined, servers })
    return { where: 'Add to .vscode/mcp.json', text, tokenNote: 'VS Code asks for the token on first use.' }
  },
  'Claude Code': ({ name, url, hasToken }) => {
    // The shell must leave the variable alone. Claude Code expands it when it reads the project's .mcp.json.
    const token = hasToken ? ` --scope project --header ${shellWord(`Authorization: Bearer \${${VARIABLE}}`)}` : ''
    const text = `claude mcp add --transport http ${name} ${shellWord(url)}${token}`
    return { where: 'Run in your project', text, tokenNote: FROM_ENVIRONMENT }
  },
  // Its file takes programs and no URLs, so the `pipit` command stands in between.
  'Claude Desktop': ({ name, url, hasToken }) => {
    const token = hasToken ? ['--header', 'Authorization: Bearer YOUR_TOKEN'] : []
    const args = ['serve', url, '--stdio', ...token]
    const text = json({ mcpServers: { [name]: { command: 'pipit', args } } })
    const tokenNote = 'Put the token in place of YOUR_TOKEN. The file then holds a secret, so do not share it.'
    const note = 'This runs the installed pipit command. If Claude Desktop does not find it, give its whole path.'
    return { where: 'Add to claude_desktop_config.json', text, note, tokenNote }
  },
  Cursor: ({ name, url, hasToken }) => {
    const text = json({ mcpServers: { [name]: { url, headers: bearer(hasToken, `\${env:${VARIABLE}}`) } } })
    return { where: 'Add to .cursor/mcp.json', text, tokenNote: FROM_ENVIRONMENT }
  },
  Codex: ({ name, url, hasToken }) => {
    const token = hasToken ? `\nbearer_token_env_var = "${VARIABLE}"` : ''
    const text = `[mcp_servers.${name}]\nurl = ${JSON.stringify(url)}${token}`
    return { where: 'Add to ~/.codex/config.toml', text, tokenNote: FROM_ENVIRONMENT }
  },
  'Gemini CLI': ({ name, url, hasToken }) => {
    const text = json({ mcpServers: { [name]: { httpUrl: url, headers: bearer(hasToken, `\${${VARIABLE}}`) } } })
    return { where: 'Add to .gemini/settings.json', text, tokenNote: FROM_ENVIRONMENT }
  },
  OpenCode: ({ name, url, hasToken }) => {
    const token = hasToken && { oauth: false, headers: bearer(true, `{env:${VARIABLE}}`) }
    const text = json({ mcp: { servers: { [name]: { type: 'remote', url, ...token } } } })
    return { where: 'Add to opencode.json, for OpenCode 2', text, tokenNote: FROM_ENVIRONMENT }
  },
} satisfies Record<string, (server: Server) => HostConfig>

export type Host = keyof typeof CONFIGS
export const HOSTS = Object.keys(CONFIGS) as Host[]

export function configFor(host: Host, serverName: string, url: string, hasToken: boolean): HostConfig {
  // The server chooses its name, and here it goes into a shell command and a TOML key.
  const words = fold(serverName).match(/[a-z\d]+/g)
  return CONFIGS[host]({ name: words?.join('-').slice(0, 64) ?? 'server', url, hasToken })
}

function bearer(hasToken: boolean, reference: string): object | undefined {
  return hasToken ? { Authorization: `Bearer ${reference}` } : undefined
}

function json(config: object): string {
  return JSON.stringify(config, null, 2)
}

function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}
