// What a config needs of the machine that it runs on. This is the `#machine` of runtimes that have no files or programs.
import type { Connectable } from '../../../index.ts'
import type { StdioOptions } from '../../../node/index.ts'
import type { Program, Server } from './servers.ts'
import type { Variables } from './variables.ts'

/** A config, with the surroundings in which its variables and programs are understood. */
export interface OpenConfig extends Omit<Variables, 'inputs'> {
  readonly value: unknown
  targetOf(server: Server & { program: Program }, stderr: StdioOptions['stderr']): Connectable
}

export async function openConfig(config: unknown): Promise<OpenConfig> {
  if (typeof config === 'string' || config instanceof URL) {
    throw new TypeError('gateway(): only Node, Bun and Deno can read a config file. Pass the config as an object.')
  }
  return {
    value: config,
    env: {},
    predefined: {},
    targetOf: ({ fail }) => fail('command', 'needs Node, Bun or Deno. Here, every server must have a "url".'),
  }
}
