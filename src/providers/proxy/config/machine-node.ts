// The `#machine` of Node, Bun and Deno: a config's file, its variables, and the way to start its programs.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, resolve, sep } from 'node:path'
import { parseEnv } from 'node:util'
import type { Connectable } from '../../../index.ts'
import { type StdioOptions, stdio } from '../../../node/index.ts'
import { readConfigFile } from './file.ts'
import type { OpenConfig } from './machine.ts'
import type { Program, Server } from './servers.ts'

/** In a program's environment: the config files of the gateways that started it, one a line. */
const STARTED_BY = 'PIPIT_GATEWAYS'

export async function openConfig(config: unknown): Promise<OpenConfig> {
  const file = typeof config === 'string' || config instanceof URL ? await readConfigFile(config) : undefined
  const startedBy = process.env[STARTED_BY]?.split('\n') ?? []
  if (file && startedBy.includes(file.path)) {
    throw new Error(`${config} names a server that is a gateway for this same file. Move that entry to another file.`)
  }
  const workspace = file?.workspace ?? process.cwd()
  const env = file && { [STARTED_BY]: [...startedBy, file.path].join('\n') }
  return {
    value: file ? file.value : config,
    env: process.env,
    predefined: predefinedVariables(workspace),
    targetOf: (server, stderr) => programTarget(server, workspace, { env, stderr }),
  }
}

function predefinedVariables(workspace: string): Record<string, string> {
  return {
    workspaceFolder: workspace,
    workspaceFolderBasename: basename(workspace),
    userHome: homedir(),
    pathSeparator: sep,
    '/': sep,
  }
}

/** A program runs in the workspace, and its relative paths start there. */
function programTarget(
  { program, fail }: Server & { program: Program },
  workspace: string,
  { env, stderr }: Pick<StdioOptions, 'env' | 'stderr'>,
): Connectable {
  const cwd = resolve(workspace, withHome(program.cwd ?? '.'))
  const [command, ...args] = commandLine(program, cwd)
  let fromFile: object = {}
  try {
    if (program.envFile)
      fromFile = parseEnv(new TextDecoder().decode(readFileSync(resolve(workspace, withHome(program.envFile)))))
  } catch (error) {
    fail('envFile', `cannot be read (${(error as NodeJS.ErrnoException).code}).`)
  }
  return stdio({
    command: withHome(command as string),
    args,
    cwd,
    stderr,
    env: { ...fromFile, ...program.env, ...env },
  })
}

/** Cursor takes a whole command line in `command`. A path with spaces in it stays whole. */
function commandLine({ command, args = [] }: Program, cwd: string): string[] {
  if (args.length > 0 || existsSync(resolve(cwd, withHome(command)))) return [command, ...args]
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

function withHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir())
}
