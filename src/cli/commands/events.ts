import { followEvents, listEvents } from '../../extensions/events/index.ts'
import { writeJson } from '../../index.ts'
import { readArguments } from '../arguments.ts'
import type { ClientCommand } from '../command.ts'
import { choose, fill, requireName, toolItem } from '../items.ts'
import { print } from '../terminal/output.ts'
import { oneLine } from '../terminal/printable.ts'
import { note } from '../terminal/status.ts'

export const command: ClientCommand = async ([name, ...words], options) => {
  requireName('event type', name)
  const given = await readArguments(words)

  return async (context) => {
    const { client, signal } = context
    // An event type's arguments are described as a tool's are, but nothing completes them.
    const items = (await listEvents(client, { signal })).map((type) => ({ ...toolItem(type as never), ref: undefined }))
    const type = await choose('event type', items, name, context)
    const subscription = followEvents(client, type.key, {
      arguments: await fill(type, given, { ask: options.ask || !name }, context),
      cursor: options.cursor,
      signal,
      onGap: () => note('pipit: Some events may have been missed here.\n'),
      onRetry: ({ message }) => note(`pipit: ${oneLine(message)} Trying again.\n`),
    })
    await subscription.ready
    note(`Following ${oneLine(type.key)} by ${subscription.delivery}.\n`)
    // A reader that has had enough, as `head` has, ends the subscription.
    process.stdout.once('error', () => subscription.close())
    let left = options.count ?? Number.POSITIVE_INFINITY
    for await (const event of subscription) {
      await print(`${oneLine(writeJson(options.json ? event : event.data))}\n`)
      if (--left === 0) break
    }
  }
}
