import { checkOptions, type MountOptions, type OptionNames, Registry, type RegistryOptions } from '../../index.ts'
import type { StdioOptions } from '../../node/index.ts'
import { type GatewayConfig, type Server, serversOf } from './config/servers.ts'
import type { ProxyOptions, ProxyTarget } from './options.ts'
import { type ProxyRegistry, proxy } from './proxy.ts'

type ForAll = Pick<
  ProxyOptions,
  'share' | 'maxConnections' | 'idleMs' | 'listTimeoutMs' | 'timeoutMs' | 'totalTimeoutMs'
>
type ForRegistry = Pick<RegistryOptions, 'onError' | 'hub' | 'sessionStore' | 'limits' | 'log' | 'instructions'>

/** The options of a proxy among these apply to every server, and those of a registry to the gateway itself. */
export interface GatewayOptions extends ForAll, ForRegistry, Pick<StdioOptions, 'stderr'> {
  /** Where `${NAME}` is looked up. Default: `process.env`. */
  env?: Record<string, string | undefined> | undefined
  /** The values of VS Code's `${input:id}`, by id. Default: the environment variable with that name in capitals. */
  inputs?: Record<string, string | undefined> | undefined
  /** Gives one server's own options: any of a proxy's, and who may see and use it. */
  server?:
    | ((server: ServerDescription) => (ProxyOptions & Pick<MountOptions, 'visible' | 'scopes'>) | undefined)
    | undefined
}

/** One server of a config. A program has no `url` and no `headers`. */
export interface ServerDescription {
  readonly name: string
  /** Its name as it goes before those of its items. */
  readonly prefix: string
  readonly url: URL | undefined
  readonly headers: Readonly<Record<string, string>> | undefined
}

const OPTIONS: OptionNames<GatewayOptions> = {
  share: true,
  maxConnections: true,
  idleMs: true,
  listTimeoutMs: true,
  timeoutMs: true,
  totalTimeoutMs: true,
  onError: true,
  hub: true,
  sessionStore: true,
  limits: true,
  log: true,
  instructions: true,
  stderr: true,
  env: true,
  inputs: true,
  server: true,
}

/**
 * Puts the servers of a host's config behind one registry, each under its name. It takes the path of the file that
 * Claude, Cursor or VS Code reads, or the same as an object. No server is started until a caller needs it.
 *
 * @example
 * await serve(await gateway('mcp.json'))
 *
 * await using client = new Client(await gateway({ mcpServers: { git: { command: 'node', args: ['git-server.js'] } } }))
 * await client.callTool('git_status')
 */
export async function gateway(
  config: string | URL | GatewayConfig,
  options: GatewayOptions = {},
): Promise<ProxyRegistry> {
  checkOptions('gateway()', options, OPTIONS)
  const { onError, hub, sessionStore, limits, log, instructions, stderr, env, inputs = {}, server, ...forAll } = options
  const opened = await (await import('#machine')).openConfig(config)
  const source = typeof config === 'string' || config instanceof URL ? String(config) : 'The config'
  const variables = { env: env ?? opened.env, inputs, predefined: opened.predefined }
  const registry = new Registry('gateway', '1.0', { onError, hub, sessionStore, limits, log, instructions })

  function mount({ name, prefix, keepsTool }: Server, target: ProxyTarget, headers?: Record<string, string>): void {
    const { visible, scopes, ...own } =
      server?.({ name, prefix, url: target instanceof URL ? target : undefined, headers }) ?? {}
    const filter: MountOptions['filter'] = keepsTool && ((entry, kind) => kind !== 'tool' || keepsTool(entry.name))
    try {
      registry.mount(proxy(target, { name, headers, ...forAll, ...own }), { prefix, filter, visible, scopes })
    } catch (cause) {
      throw new TypeError(`${source}: server "${name}": ${(cause as Error).message}`, { cause })
    }
  }

  for (const one of serversOf(opened.value, source, variables)) {
    if (one.url) mount(one, one.url, one.headers)
    else mount(one, opened.targetOf(one, stderr))
  }
  return registry as ProxyRegistry
}
