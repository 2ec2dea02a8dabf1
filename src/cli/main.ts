#!/usr/bin/env node
import { CommanderError } from 'commander'
import { Exit, reportFailure } from './failure.ts'
import { program } from './program.ts'

// A reader may leave early, as `head` does. Where a failed write matters, its own callback reports it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await program(process.argv.slice(2))
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? Exit.ok : Exit.usage
  else reportFailure(error)
  // A module that failed to serve may have left timers or sockets open.
  process.stderr.write('', () => process.stdout.write('', () => process.exit()))
}
