import type { AskContext, ClientOptions, ElicitParams, Fields, InputRequest, SampleParams } from '../../../index.ts'

type Handler = (context: AskContext) => object | Promise<object>

/** How the proxy's own options answer a question, if they do. */
export function ownHandler(
  { onAsk, onSample, roots, onRequest }: ClientOptions,
  question: unknown,
): Handler | undefined {
  const { method, params = {} } = Object(question) as InputRequest
  if (method === 'elicitation/create' && onAsk) return (context) => onAsk(params as ElicitParams, context)
  if (method === 'sampling/createMessage' && onSample) return (context) => onSample(params as SampleParams, context)
  if (method === 'roots/list' && roots) {
    return async (context) => ({ roots: typeof roots === 'function' ? await roots(context) : roots })
  }
  return onRequest && ((context) => onRequest({ method, params: params as Fields }, context))
}

/** Answers those of a round's questions that the proxy's own options can, and gives the others back. */
export async function answerOwn(
  options: ClientOptions,
  questions: Fields,
  context: AskContext,
): Promise<{ answered: Fields; open: Fields }> {
  const answered: [string, object][] = []
  const open: [string, unknown][] = []
  for (const [key, question] of Object.entries(questions)) {
    const handler = ownHandler(options, question)
    if (handler) answered.push([key, await handler(context)])
    else open.push([key, question])
  }
  return { answered: Object.fromEntries(answered), open: Object.fromEntries(open) }
}
