// Makes a registry of a server that runs by itself, so that it can be served over another transport.
import { Registry } from '../../index.ts'
import { proxy } from '../../providers/proxy/index.ts'
import type { ConnectOptions } from '../command.ts'
import { connect, interruption, settingsFor } from '../connect.ts'
import type { ServerTarget } from '../target.ts'
import { noteError } from '../terminal/status.ts'

/** It connects once beforehand: to sign in, to fail at once for a wrong target, and to learn what the server says of itself. */
export async function relayOf(target: ServerTarget, options: ConnectOptions): Promise<Registry> {
  const settings = settingsFor(target, options, true)
  const { client, reached } = await connect(target, options, settings, interruption())
  const { serverInfo, instructions, revision } = client
  await client.close()
  const name = String(serverInfo?.name ?? 'upstream')
  const upstream = proxy(reached, {
    ...settings,
    name,
    share: options.share,
    // A program is the same each time that it starts, whereas a server at a URL may be upgraded.
    protocolVersion: target.kind === 'program' ? revision : settings.protocolVersion,
  })
  return new Registry(name, String(serverInfo?.version ?? '1.0'), { instructions, onError: noteError }).mount(upstream)
}
