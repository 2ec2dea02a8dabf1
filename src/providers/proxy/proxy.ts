import { tasks } from '../../extensions/tasks/index.ts'
import { type Declared, Extension, type ExtensionHost, type Fields, Registry } from '../../index.ts'
import { HeldCalls } from './calls/held-calls.ts'
import { type ProxyOptions, type ProxyTarget, settingsOf } from './options.ts'
import { ProxyProvider } from './provider.ts'

/** A registry that may have any tool or prompt, since an upstream's items have no types. */
export type ProxyRegistry = Registry<
  undefined,
  Declared<'tool', string, Fields, undefined> | Declared<'prompt', string, Fields, undefined>
>

/**
 * Offers another MCP server's items as a registry, to mount or to serve. Calls, questions, completion and changes
 * cross between any two revisions. Each caller gets a connection or process of their own, on first use.
 *
 * @example
 * const company = new Registry('company', '1.0')
 *   .mount(proxy(stdio({ command: 'node', args: ['git-server.js'] })), { prefix: 'git', scopes: ['dev'] })
 *   .mount(proxy('https://crm.example/mcp', { token: (ex) => tokenOf(ex.principal) }), { prefix: 'crm' })
 */
export function proxy(target: ProxyTarget, options: ProxyOptions = {}): ProxyRegistry {
  const settings = settingsOf(target, options)
  const { onError } = settings.client
  const registry = new Registry(settings.name, '1.0', { onError: onError && ((error) => onError(error as Error)) })
  let host!: ExtensionHost
  // An extension is lent the hub and `onError` of whichever registry this one is mounted in.
  const borrower = new Extension('pipit-mcp/proxy', {
    advertised: false,
    setup(lent) {
      host = lent
    },
  })
  // A task of the upstream's is followed by one of ours, which any worker can answer for.
  registry.extension(borrower).extension(tasks())
  const provider = new ProxyProvider(settings, new HeldCalls(host), host.report)
  return registry.mount(provider, { timeoutMs: settings.listTimeoutMs + 1000 }) as ProxyRegistry
}
