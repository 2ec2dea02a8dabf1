// What the commands that talk to a server share: connecting, being interrupted, closing, and naming a failure.
import { eventsClient } from '../extensions/events/follow/client.ts'
import { taskClient } from '../extensions/tasks/index.ts'
import type { ClientOptions } from '../index.ts'
import type { CommandModule, Options } from './command.ts'
import { connect, explained, interruption, settingsFor } from './connect.ts'
import { usage } from './failure.ts'
import { splitTarget } from './target.ts'
import { clearProgress, isInteractive } from './terminal/status.ts'

export async function run(
  { command, namesItem }: CommandModule,
  words: string[],
  afterDashes: string[],
  options: Options,
): Promise<void> {
  const [target, operands] = splitTarget(words, afterDashes)
  if (options.raw && process.stdout.isTTY) throw usage('--raw is for a pipe or a file, not for a terminal.')
  const work = await command(operands, options)
  const settings: ClientOptions = {
    ...settingsFor(target, options),
    extensions: [taskClient(), eventsClient()],
    onAsk: isInteractive
      ? async (question, { signal }) => (await import('./terminal/questions.ts')).answer(question, signal)
      : undefined,
  }
  const signal = interruption()
  const item = namesItem ? operands[0] : undefined
  const { client } = await connect(target, { ...options, item }, settings, signal)
  try {
    await work({ client, signal })
  } catch (error) {
    throw signal.aborted ? signal.reason : explained(error, client.revision)
  } finally {
    clearProgress()
    await client.close()
  }
}
