// Another server's question, which a proxy puts to its own client as it is.
import { ErrorCode, invalidParams, ProtocolError, quote } from '../../protocol/errors.ts'
import type { InputRequest, SampleParams } from '../../protocol/input.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import { elicitation, type Question, rootsListing, sampling } from './questions.ts'

/** Its answer is for the server that asked to check. Throws a `ProtocolError` if it is no valid question. */
export function forwarded(key: string, question: InputRequest, revision: Revision): Question {
  if (!isObject(question)) throw invalidParams(`The question ${quote(key)} is not an object.`)
  const { method, params: given } = question
  const params = { ...given } as Fields
  if (revision.modern) delete params.elicitationId
  const request = { method, params } as InputRequest
  return { ...ownLike(key, method, params), request, isForwarded: true, check: (value) => ({ value }) }
}

/** A question of our own that needs the same of the client. */
function ownLike(key: string, method: string, params: Fields): Question {
  const { mode = 'form', message, url, requestedSchema: form, messages, tools, toolChoice } = params
  if (method === 'roots/list') return rootsListing({})
  if (method === 'sampling/createMessage') {
    if (isListOf(messages, isMessage)) return sampling(key, { messages, tools, toolChoice } as SampleParams)
  } else if (method !== 'elicitation/create') {
    throw new ProtocolError(ErrorCode.MethodNotFound, `A client has no method ${quote(String(method))}.`)
  } else if (typeof message === 'string') {
    if (mode === 'url' && typeof url === 'string' && URL.canParse(url)) return elicitation(key, { message, url })
    if (mode === 'form' && isForm(form)) return elicitation(key, { message })
  }
  throw invalidParams(`The params of ${method} are not valid.`)
}

// These check as much as is read when a question is put in an older revision's terms.

function isMessage({ content }: Fields): boolean {
  return [content].flat().every(isObject)
}

function isForm(form: unknown): boolean {
  if (!isObject(form) || !isObject(form.properties) || !Array.isArray(form.required ?? [])) return false
  return isListOf(Object.values(form.properties), ({ oneOf }) => isListOf(oneOf ?? [], () => true))
}

function isListOf(list: unknown, isSound: (member: Fields) => boolean): boolean {
  return Array.isArray(list) && list.every((member) => isObject(member) && isSound(member))
}
