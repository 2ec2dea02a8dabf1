// What of a config needs Node: its variables, and the way to start its programs.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, resolve, sep } from 'node:path'
import { parseEnv } from 'node:util'
import type { Connectable } from '../../../index.ts'
import { type StdioOptions, stdio } from '../../../node/index.ts'
import type { Program, Server } from './servers.ts'

export function predefinedVariables(workspace: string): Record<string, string> {
  return {
    workspaceFolder: workspace,
    workspaceFolderBasename: basename(workspace),
    userHome: homedir(),
    pathSeparator: sep,
    '/': sep,
  }
}

/** A program runs in the workspace, and its relative paths start there. */
export function programTarget(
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
