// Puts a server's questions to the handlers, whether they came as requests or in an `input_required` result.
import { quote } from '../protocol/errors.ts'
import type { ElicitParams, ElicitResult, SampleParams, SampleResult } from '../protocol/input.ts'
import { isObject } from '../protocol/messages.ts'
import type { Revision } from '../protocol/revisions.ts'
import type { Fields } from '../protocol/types.ts'
import { ClientError, invalidResponse } from './errors.ts'
import type { Operation } from './operations/operation.ts'
import type { Settings } from './options.ts'

export type Handlers = Pick<Settings, 'onAsk' | 'onSample' | 'roots' | 'onRequest'>

/** The handlers for one call. Its own come before the client's. */
export function handlersFor({ onAsk, onRequest }: Pick<Handlers, 'onAsk' | 'onRequest'>, client: Handlers): Handlers {
  return onRequest ? { onAsk, onRequest } : { ...client, onAsk: onAsk ?? client.onAsk }
}

export async function answer(
  question: unknown,
  { onAsk, onSample, roots, onRequest }: Handlers,
  revision: Revision,
  signal: AbortSignal,
): Promise<object> {
  if (!isObject(question)) throw invalidResponse('The server sent an input request that is no object.')
  const params = isObject(question.params) ? question.params : {}
  const method = typeof question.method === 'string' ? question.method : ''
  const unhandled = async (what: string): Promise<object> => {
    if (!onRequest) throw new ClientError('cannot-answer', `The server sent ${what}.`)
    return onRequest({ method, params }, { signal })
  }
  switch (method) {
    case 'elicitation/create': {
      if (!onAsk) return unhandled('a question, and the client has no onAsk option for it')
      const asked = checkedQuestion(params)
      return completed(asked, await onAsk(asked, { signal }))
    }
    case 'sampling/createMessage':
      if (!onSample) return unhandled('a sampling request, and the client has no onSample option for it')
      if (!Array.isArray(params.messages)) throw invalidResponse('The server sent a sampling request with no messages.')
      return sampleFor(revision, await onSample(params as unknown as SampleParams, { signal }))
    case 'roots/list':
      if (!roots) return unhandled('a request for roots, and the client has no roots option for it')
      return { roots: typeof roots === 'function' ? await roots({ signal }) : roots }
    default:
      return unhandled(`a request for ${quote(method)}, which is unknown`)
  }
}

/** Answers all of `inputRequests` at once, with the call's time-outs stopped. */
export async function answerAll(
  inputRequests: Fields,
  operation: Operation,
  options: Settings,
  revision: Revision,
): Promise<Fields> {
  const handlers = handlersFor(operation.options, options)
  const answers = Object.entries(inputRequests).map(async ([key, question]) => [
    key,
    await answer(question, handlers, revision, operation.signal),
  ])
  return Object.fromEntries(await operation.held(operation.wait(Promise.all(answers))))
}

function checkedQuestion(params: Fields): ElicitParams {
  const { mode, message, url, requestedSchema } = params
  const hasBody = mode === 'url' ? typeof url === 'string' : isObject(requestedSchema)
  if (typeof message !== 'string' || !hasBody) {
    throw invalidResponse('The server sent a question without its "message", or without its form or "url".')
  }
  const isBare = isObject(requestedSchema) && !isObject(requestedSchema.properties)
  return (isBare
    ? { ...params, requestedSchema: { ...requestedSchema, properties: {} } }
    : params) as unknown as ElicitParams
}

/** Only an accepted form has content, and there each field that was left out takes its default. */
function completed(params: ElicitParams, result: ElicitResult): ElicitResult {
  if (!['accept', 'decline', 'cancel'].includes(result?.action)) {
    throw new TypeError("onAsk must return { action }, with 'accept', 'decline' or 'cancel'.")
  }
  const { content = {}, ...rest } = result
  if (result.action !== 'accept' || params.mode === 'url') return rest
  const defaults = Object.entries(params.requestedSchema.properties).map(([name, field]) => [name, field?.default])
  const fields = [...defaults, ...Object.entries(content)].filter(([, value]) => value !== undefined)
  return { ...rest, content: Object.fromEntries(fields) }
}

function sampleFor(revision: Revision, result: SampleResult): SampleResult {
  if (revision.samplingTools) return result
  const [content, ...more] = [result.content].flat()
  const types = revision.audio ? ['text', 'image', 'audio'] : ['text', 'image']
  if (content && more.length === 0 && types.includes(content.type)) return { ...result, content }
  throw new TypeError(`On ${revision.version}, onSample must return one content block: ${types.join(' or ')}.`)
}
