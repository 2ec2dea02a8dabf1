import { Registry } from 'pipit-mcp'
import { events } from 'pipit-mcp/events'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { accessibilityFaults, describeInBrowser } from '../support/browser.ts'
import { entries, fill, open, press, textIn } from './page.ts'
import { served } from './registries.ts'

describeInBrowser('events in the console', (visit) => {
  test('a type is followed with its arguments, its data stays text, and its end is explained', async () => {
    let isMember = true
    const feed = events().type('incident.created', {
      input: z.object({ service: z.string() }),
      match: (data, args) => data.service === args.service,
      authorize: () => isMember,
    })
    const page = await visit((await served(new Registry('ops', '1').extension(feed))).consoleUrl)
    const received = page.getByRole('region', { name: 'Received events' })
    await open(page, 'incident.created')
    await fill(page, { service: 'db' })
    await press(page, 'Follow')
    await textIn(received).toContain('Following by push.')

    await feed.emit('incident.created', { service: 'web', title: 'Slow pages' })
    await feed.emit('incident.created', { service: 'db', title: '<b>No connections</b>' })
    await textIn(received).toContain('<b>No connections</b>')
    expect(await received.getByRole('listitem').count()).toBe(1)
    expect(await accessibilityFaults(page)).toEqual([])

    feed.type('incident.closed')
    await textIn(entries(page)).toContain('incident.closed')
    isMember = false
    await feed.recheck()
    await textIn(received).toContain('Ended. You may not subscribe')
  })
})
