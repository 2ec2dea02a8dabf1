import { pinned } from '../load/cores.js'
import { HOST } from '../load/processes.js'
import { OPERATIONS } from './operations.js'

/** A row in which each client repeats one operation against the floor server. */
export function callingRow(door, era, name) {
  const setup = OPERATIONS[name].setup === 'large' ? 'large' : 'small'

  async function targetOf(bench) {
    if (door === 'http') return (await bench.host(['servers/floor', door, setup], { core: 'load' })).url
    const [command, args] = pinned('load', bench.node, [HOST, 'servers/floor', door, setup])
    return { command, args }
  }
  const through = (library) => async (bench) => {
    const target = await targetOf(bench)
    const host = await bench.host([`clients/${library}`, 'client'])
    return { host, warmKey: door, load: (seconds) => host.ask('drive', { target, era, name, seconds }) }
  }
  const contenders = Object.fromEntries(
    ['floor', 'pipit', 'baseline', 'official'].map((library) => [library, through(library)]),
  )
  return { name: `${door} ${era} ${name}`, contenders, target: { times: 5 } }
}
