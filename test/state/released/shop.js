// A server as a user wrote it for the first release. That release runs it, and so does today's code.
import { Registry } from 'pipit-mcp'
import { tasks } from 'pipit-mcp/tasks'

export function shop(backend, charges = []) {
  async function book(_, ex) {
    const receipt = await ex.once('charge', () => `receipt ${charges.push('card')}`)
    const seat = await ex.ask('seat', { message: 'A window seat?' })
    const meal = await ex.ask('meal', { message: 'A meal too?' })
    return `${receipt}, ${seat.action}, ${meal.action}`
  }
  async function newCart(_, ex) {
    const cart = await ex.handles.create()
    await cart.set('items', ['tea 🍵'])
    return cart.id
  }
  return new Registry('shop', '1.0', { ...backend })
    .extension(tasks())
    .tool('visit', {}, async (_, ex) => String(await ex.session.update('visits', (count = 0) => count + 1)))
    .tool('new_cart', {}, newCart)
    .tool('book', {}, book)
    .tool('export', { task: true }, () => '120 rows')
    .resource('cart://{id}', {}, async ({ id }, ex) => {
      const cart = await ex.handles.open(id)
      return (await cart.update('items', (items) => [...items, 'milk'])).join()
    })
}
