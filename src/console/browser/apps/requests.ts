// What an app may ask of the console.
import { type Client, ErrorCode, type Fields, ProtocolError, type Tool } from '../../../index.ts'
import { isMeantFor, namePrefixOf } from '../../../protocol/apps.ts'
import { invalidParams, quote } from '../../../protocol/errors.ts'
import { objectParam, stringParam } from '../../../protocol/params.ts'
import type { Connection } from '../state/connection.ts'
import { textOf, webUrl } from '../text.ts'

/** The specification's code for a request that the host or the person denies. */
const DENIED = -32000

export type Answer = (params: Fields, signal: AbortSignal) => object | Promise<object>

/** The answers to the requests of the app that shows `tool`, by method. */
export function answersFor(tool: Tool, connection: Connection): Record<string, Answer> {
  const { notices, questions } = connection
  let isAsking = false

  function client(): Client {
    const { state, client } = connection.status.value
    if (state === 'connected' && client) return client
    throw new ProtocolError(ErrorCode.InternalError, 'The console is not connected to the server.')
  }

  /** The app of a mounted tool reaches that mount's tools alone, with or without their prefix. */
  function listedName(name: string): string {
    const prefix = namePrefixOf(tool)
    const tools = connection.lists.catalog.value.tool?.entries ?? []
    const [found] = [prefix + name, name].flatMap((key) =>
      key.startsWith(prefix) ? tools.filter((entry) => entry.key === key) : [],
    )
    if (found?.kind === 'tool' && isMeantFor('app', found.item)) return found.key
    throw invalidParams(`The server lists no tool ${quote(name)} that this app may call.`)
  }

  /** The console has no model, so it shows what one would have been told. */
  const note =
    (label: string): Answer =>
    ({ content, structuredContent }) => {
      const blocks = [content ?? []].flat().map((block) => (block as Fields | null)?.text ?? block)
      notices.add(label, [...blocks, structuredContent].map(textOf).filter(Boolean).join('\n'))
      return {}
    }

  return {
    ping: () => ({}),
    'tools/call': (params, signal) =>
      client().callTool(listedName(stringParam(params, 'name')), objectParam(params, 'arguments'), { signal }),
    'resources/read': (params, signal) => client().readResource(stringParam(params, 'uri'), { signal }),
    'resources/list': (_params, signal) => client().listResources({ signal }),
    'resources/templates/list': (_params, signal) => client().listResourceTemplates({ signal }),
    'ui/message': note('app message'),
    'ui/update-model-context': note('app context'),
    'ui/request-display-mode': () => ({ mode: 'inline' }),
    async 'ui/open-link'(params, signal) {
      const url = webUrl(stringParam(params, 'url'))?.href
      if (!url) throw new ProtocolError(DENIED, 'Only http and https addresses can be opened.')
      if (isAsking) throw new ProtocolError(DENIED, 'The person has yet to answer about another link.')
      isAsking = true
      const question = { mode: 'url', message: `The app of ${tool.name} wants to open a link.`, url } as const
      const { action } = await questions.put<Fields>('ask', question, { signal }).finally(() => {
        isAsking = false
      })
      if (action !== 'accept') throw new ProtocolError(DENIED, 'The person chose not to open the link.')
      return {}
    },
  }
}
