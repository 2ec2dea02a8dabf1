// The registry that every example here serves. It uses nothing but the web platform, so it runs on each of them.
import { Registry } from 'pipit-mcp'

const needing = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })

export function kitchen(options) {
  const orders = []
  let timers = 0
  return new Registry('kitchen', '1.0', options)
    .tool('add', { input: needing({ a: { type: 'number' }, b: { type: 'number' } }) }, ({ a, b }) => a + b)
    .tool('timer', { input: needing({ seconds: { type: 'number' } }) }, async ({ seconds }, ex) => {
      timers++
      ex.defer(() => timers--)
      await ex.progress(0, seconds)
      await sleep(seconds * 1000, ex.signal)
      return 'Ring!'
    })
    .tool('order', { input: needing({ dish: { type: 'string' } }) }, async ({ dish }, ex) => {
      const { action } = await ex.ask('confirm', { message: `One ${dish}?` })
      if (action !== 'accept') return 'Nothing ordered.'
      orders.push(dish)
      await ex.notify.resourceUpdated('kitchen://orders')
      return `One ${dish}, coming up.`
    })
    .resource('kitchen://orders', {}, () => orders.join('\n'))
    .resource('kitchen://timers', {}, () => `${timers} running`)
    .resource(
      'kitchen://recipes/{dish}',
      { complete: { dish: ['crêpe', 'curry', 'soup'] } },
      ({ dish }) => `Cook ${dish}.`,
    )
}

function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms)
    signal.addEventListener('abort', () => {
      clearTimeout(timer)
      reject(signal.reason)
    })
  })
}
