// Random handlers for the property test of consent, as small trees, and the world that they act on.
import fc from 'fast-check'

const leaf = fc.oneof(
  // Acts on a yes. It may also act on a no, or end its branch there. Its words may hold a price that moves.
  {
    weight: 5,
    arbitrary: fc.record({
      type: fc.constant('confirm'),
      isPriced: fc.boolean(),
      keyHasPrice: fc.boolean(),
      onNo: fc.constantFrom('go on', 'act', 'stop'),
    }),
  },
  // Asks about each file and deletes it, so that the list shrinks. A second question may follow, always in the same words.
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant('loop'),
      namesFile: fc.boolean(),
      asksTwice: fc.boolean(),
      keepsList: fc.boolean(),
      catches: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('step') }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('pause') }) },
)

/** Numbers the nodes, which gives each its own keys and words. */
function numbered(node, ids = { next: 0 }) {
  return { ...node, id: ids.next++, children: node.children?.map((child) => numbered(child, ids)) }
}

function programsOf(leaves) {
  const { block } = fc.letrec((tie) => ({
    node: fc.oneof({ maxDepth: 2, withCrossShrink: true }, { weight: 2, arbitrary: leaves }, tie('block')),
    block: fc.record({
      type: fc.constantFrom('sequence', 'all', 'catch each'),
      children: fc.array(tie('node'), { minLength: 1, maxLength: 3 }),
    }),
  }))
  return block.map((program) => numbered(program))
}

/** Handlers that follow the manual: every run takes the same way. */
export const repeatablePrograms = programsOf(leaf.map((node) => ({ ...node, keepsList: true })))

export const anyPrograms = programsOf(
  fc.oneof({ weight: 15, arbitrary: leaf }, fc.record({ type: fc.constant('ask inside a step') })),
)

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms))

/**
 * `world.act(effect, needs)` performs an effect, which needs each of the given answers. `world.asking` and
 * `world.unanswered` hear what each question is about at the moment when it goes out, which its words may not say.
 */
export function handlerOf(program, world) {
  return async (_args, ex) => {
    world.starting()
    const ask = async (key, message, topic) => {
      world.asking(message, topic)
      try {
        return (await ex.ask(key, { message })).action
      } catch (error) {
        if (error.name === 'InputPending') world.unanswered(message, topic)
        throw error
      }
    }
    const act = (key, effect, needs = [], change = () => {}) =>
      ex.once(key, async () => {
        world.act(effect, needs)
        change()
        await sleep(world.random(3))
      })

    const NODES = {
      async confirm({ id, isPriced, keyHasPrice, onNo }) {
        const topic = { site: `${id}`, price: isPriced ? world.price : 0 }
        const key = keyHasPrice ? `${id}@${topic.price}` : `${id}`
        const action = await ask(key, `Pay ${topic.price} for ${id}?`, topic)
        if (action === 'accept') await act(key, `pay ${key}`, [{ ...topic, action }])
        else if (onNo === 'act') await act(`no ${key}`, `note ${key}`, [{ ...topic, action }])
        else if (onNo === 'stop') return 'stop'
      },
      async loop({ id, namesFile, asksTwice, keepsList, catches }) {
        const list = () => [...world.filesOf(id)]
        const offer = async (file) => {
          const needs = [{ site: `${id} ${file}`, action: 'accept' }]
          if ((await ask(`${id}`, `Delete ${namesFile ? file : 'it'} in ${id}?`, needs[0])) !== 'accept') return
          if (asksTwice) {
            needs.push({ site: `${id} ${file} again`, action: 'accept' })
            if ((await ask(`sure ${id}`, `Sure about ${id}?`, needs[1])) !== 'accept') return
          }
          await act(`${id} ${file}`, `delete ${id} ${file}`, needs, () => world.filesOf(id).delete(file))
        }
        for (const file of keepsList ? await ex.once(`list ${id}`, list) : list()) {
          await offer(file).catch((error) => catches || Promise.reject(error))
        }
      },
      step: ({ id }) => act(`${id}`, `step ${id}`),
      pause: () => sleep(world.random(30)),
      'ask inside a step': ({ id }) =>
        ex.once(`${id}`, async () => {
          await sleep(1)
          await ex.ask(`${id}`, { message: 'Inside?' }).catch(() => {})
          world.act(`inside ${id}`, [{ site: 'never shown', action: 'accept' }])
        }),
      async sequence({ children }) {
        for (const child of children) if ((await run(child)) === 'stop') return
      },
      all: ({ children }) => Promise.all(children.map(run)),
      async 'catch each'({ children }) {
        for (const child of children) if ((await run(child).catch(() => {})) === 'stop') return
      },
    }
    const run = (node) => NODES[node.type](node)
    await run(program)
    return 'Done.'
  }
}
