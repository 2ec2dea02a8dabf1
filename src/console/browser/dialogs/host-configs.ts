// How each host is told of a server. A token is named, and its value is never written.
import { fold } from '../../../completion/fold.ts'

const VARIABLE = 'MCP_TOKEN'
const FROM_ENVIRONMENT = `Set ${VARIABLE} in the environment first.`

export const HOSTS = ['VS Code', 'Claude Code', 'Cursor', 'Codex'] as const
export type Host = (typeof HOSTS)[number]

export interface HostConfig {
  /** What to do with the text. */
  where: string
  text: string
  /** Where the token comes from. */
  tokenNote: string
}

export function configFor(host: Host, serverName: string, url: string, hasToken: boolean): HostConfig {
  // The server chooses its name, and here it goes into a shell command and a TOML key.
  const name =
    fold(serverName)
      .match(/[a-z\d]+/g)
      ?.join('-')
      .slice(0, 64) ?? 'server'
  const headers = (reference: string): object | undefined =>
    hasToken ? { Authorization: `Bearer \${${reference}}` } : undefined
  switch (host) {
    case 'VS Code': {
      const input = { type: 'promptString', id: `${name}-token`, description: `Token for ${name}`, password: true }
      const servers = { [name]: { type: 'http', url, headers: headers(`input:${input.id}`) } }
      const text = JSON.stringify({ inputs: hasToken ? [input] : undefined, servers }, null, 2)
      return { where: 'Add to .vscode/mcp.json', text, tokenNote: 'VS Code asks for the token on first use.' }
    }
    case 'Claude Code': {
      const header = hasToken ? ` --header "Authorization: Bearer $${VARIABLE}"` : ''
      const text = `claude mcp add --transport http ${name} ${shellWord(url)}${header}`
      return { where: 'Run in your project', text, tokenNote: FROM_ENVIRONMENT }
    }
    case 'Cursor': {
      const text = JSON.stringify({ mcpServers: { [name]: { url, headers: headers(`env:${VARIABLE}`) } } }, null, 2)
      return { where: 'Add to .cursor/mcp.json', text, tokenNote: FROM_ENVIRONMENT }
    }
    case 'Codex': {
      const token = hasToken ? `\nbearer_token_env_var = "${VARIABLE}"` : ''
      const text = `[mcp_servers.${name}]\nurl = ${JSON.stringify(url)}${token}`
      return { where: 'Add to ~/.codex/config.toml', text, tokenNote: FROM_ENVIRONMENT }
    }
  }
}

function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}
