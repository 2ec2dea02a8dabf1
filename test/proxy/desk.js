// An upstream that keeps count of what is done to it.
import { once } from 'node:events'
import { link, ProtocolError, Registry, result } from 'pipit-mcp'
import { becomeTask, tasks } from 'pipit-mcp/tasks'
import { z } from 'zod'

export function desk(options = {}) {
  const events = []
  let count = 0
  const input = (shape) => ({ input: z.object(shape) })
  const registry = new Registry('desk', '2.0', options).extension(tasks({ pollIntervalMs: 20 }))
  return registry
    .tool('pid', {}, () => process.pid)
    .tool('count', {}, () => ++count)
    .tool('events', {}, () => events.splice(0))
    .tool('echo', { input: { type: 'object' } }, (args, ex) =>
      result({ structuredContent: args, _meta: { 'example/seen': ex.meta['example/sent'] } }),
    )
    .tool('paint', input({ colour: z.enum(['red', 'rose', 'blue']) }), ({ colour }) => colour)
    .tool('large', input({ size: z.number() }), ({ size }) => 'x'.repeat(size))
    .tool('refuse', {}, () => {
      throw new ProtocolError(4711, 'Not today.', { data: { until: 9007199254740993n } })
    })
    .tool('links', { _meta: { ui: { resourceUri: 'desk://status' } } }, () => [
      link('desk://status'),
      link('desk://notes/7'),
      link('https://example.com/page'),
    ])
    .tool('work', {}, async (_, ex) => {
      await ex.progress(1, 2)
      await ex.log('warning', 'Halfway.')
      return 'done'
    })
    .tool('wait', {}, async (_, ex) => {
      const aborted = once(ex.signal, 'abort')
      events.push('waiting')
      await ex.progress(1)
      await aborted
      events.push('aborted')
    })
    .tool('book', input({ city: z.string() }), async ({ city }, ex) => {
      await ex.once('quote', () => events.push(`quoted ${city}`))
      const schema = z.object({ seats: z.number() })
      const answer = await ex.ask('confirm', { message: `Book ${city}?`, schema, fallback: { action: 'cancel' } })
      if (answer.action !== 'accept') return answer.action
      await ex.progress(1, 2)
      await ex.once('charge', () => events.push(`charged ${city}`))
      await ex.ask('receipt', { message: 'A receipt?' })
      return `${answer.content.seats} to ${city} from ${process.pid}`
    })
    .tool('linger', {}, async (_, ex) => {
      await ex.ask('start', { message: 'Start?' })
      const aborted = once(ex.signal, 'abort')
      await ex.progress(1)
      await aborted
      events.push('aborted')
    })
    .tool('survey', {}, async (_, ex) => {
      const [{ text }, { roots }] = await Promise.all([ex.sample('idea', { messages: 'An idea?' }), ex.roots('roots')])
      return `${text} in ${roots[0].uri}`
    })
    .tool('report', { task: { deferred: true }, ...input({ hang: z.boolean().optional() }) }, async ({ hang }, ex) => {
      const id = await becomeTask(ex)
      if (hang) return once(ex.signal, 'abort').then(() => events.push('aborted'))
      const { action } = await ex.ask('send', { message: 'Send it?', fallback: { action: 'decline' } })
      return `${id ? 'task' : 'call'} ${action}`
    })
    .tool('change', {}, async () => {
      registry.tool(`new${++count}`, {}, () => 'new')
      await registry.notify.resourceUpdated('desk://status')
    })
    .prompt('trip', { ...input({ city: z.string() }), complete: { city: ['Lima', 'Oslo'] } }, ({ city }) => city)
    .resource('desk://status', {}, () => 'open')
    .resource('desk://notes/{id}', { complete: { id: ['7', '8'] } }, ({ id }) =>
      id === '0' ? undefined : `note ${id}`,
    )
}
