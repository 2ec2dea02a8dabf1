const BRIEF: ReadonlySet<string> = new Set([
  'completion/complete',
  'initialize',
  'logging/setLevel',
  'ping',
  'prompts/list',
  'resources/list',
  'resources/subscribe',
  'resources/templates/list',
  'resources/unsubscribe',
  'server/discover',
  'subscriptions/listen',
  'tools/list',
])

/** Whether a server may report progress or ask questions for this method: all but the protocol's brief ones. */
export function mayConverse(method: string): boolean {
  return !BRIEF.has(method)
}
