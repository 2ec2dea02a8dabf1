import { loop } from '../load/loop.js'
import { check, OPERATIONS } from '../sections/operations.js'

const connections = new Map()

/** Repeats one operation through a client, inside the client's own process. */
export async function drive(contender, { target, era, name, seconds }) {
  const key = JSON.stringify([target, era])
  if (!connections.has(key)) connections.set(key, await contender.connect(target, era))
  const { method, params, progress, inFlight, ...answer } = OPERATIONS[name]
  const send = connections.get(key)[method]

  // The first result is checked whole. Serializing the others would be most of a fast client's work.
  const first = await send(params)
  check(JSON.stringify(first), answer)
  const expected = essenceOf(first)
  const step = async () => {
    if (essenceOf(await send(params)) !== expected) throw new Error(`A wrong answer to ${method}.`)
  }
  return loop(step, { seconds, inFlight })
}

function essenceOf({ content, contents, messages, completion, tools }) {
  return (content ?? contents)?.[0].text ?? messages?.[0].content.text ?? completion?.values.join() ?? tools.at(-1).name
}
