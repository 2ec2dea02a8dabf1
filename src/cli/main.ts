#!/usr/bin/env node
import { CommanderError } from 'commander'
import { Exit, ignoreClosedOutput, reportFailure } from './failure.ts'
import { program } from './program.ts'

ignoreClosedOutput()

try {
  await program(process.argv.slice(2))
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? Exit.ok : Exit.usage
  else reportFailure(error)
  // A module that failed to serve may have left timers or sockets open.
  process.stderr.write('', () => process.stdout.write('', () => process.exit()))
}
