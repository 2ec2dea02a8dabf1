import { Client, Registry } from 'pipit-mcp'
import { onTestFinished } from 'vitest'

export const object = (properties, more = {}) => ({ type: 'object', properties, ...more })

export function clientOf(registry) {
  const client = new Client(registry)
  onTestFinished(() => client.close())
  return client
}

/** What the handler of a tool with this input is given, or the text of the refusal. */
export async function received(input, args) {
  let given: unknown
  const registry = new Registry('r', '1').tool('t', { input }, (value) => {
    given = value
    return 'ok'
  })
  const { content, isError } = await clientOf(registry).callTool('t', args)
  return isError ? content[0].text : given
}
