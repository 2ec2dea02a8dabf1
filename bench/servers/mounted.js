// One server with the same tool twice: `add` is its own, and `a_b_add` is two mounts deep.
import { Registry } from '../../dist/index.js'
import { serve } from '../../dist/node.js'
import { sum } from './schemas.js'

export const adder = () => new Registry('adder', '1.0').tool('add', { input: sum }, ({ a, b }) => a + b)

export function create() {
  return adder().mount(new Registry('middle', '1.0').mount(adder(), { prefix: 'b' }), { prefix: 'a' })
}

export async function http() {
  const { url } = await serve(create(), { port: 0 })
  return url
}
