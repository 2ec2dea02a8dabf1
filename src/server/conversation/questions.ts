// The three things that a handler can ask: what each needs of the client, and what counts as an answer.

import type {
  FormParams,
  InputRequest,
  Root,
  SampleParams,
  SampleResult,
  SamplingContent,
} from '../../protocol/input.ts'
import { freezeJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import type { ClientCapabilities, Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { compileForm, type OutputOf, type Schema, type Validation } from '../../schema/schema.ts'
import type { ClientContext } from '../request/client-context.ts'

/** False when the client could not be asked, and this is the question's `fallback`. */
interface Asked {
  asked: boolean
}

type Decision<Content> = { action: 'accept'; content: Content } | { action: 'decline' | 'cancel'; content?: undefined }

export type ContentOf<S> = S extends Schema ? OutputOf<S> : Record<string, never>

/** What `ex.ask` gives. Only `action: 'accept'` is consent, and only then is there `content`. */
export type Answer<Content> = Decision<Content> & Asked

/** A question for `ex.ask` that the person answers in their host. */
export interface FormQuestion<S extends Schema | undefined = Schema | undefined> {
  mode?: 'form' | undefined
  message: string
  /** A flat object of strings, numbers, booleans and enums. Left out: a plain yes or no. Never ask for a secret. */
  schema?: S | undefined
  url?: undefined
  /** The answer to use if the client cannot be asked. */
  fallback?: NoInfer<S extends Schema ? Decision<OutputOf<S>> : Pick<Decision<unknown>, 'action'>> | undefined
}

/** A question for `ex.ask` that sends the person to a web page, as for a secret or a payment. */
export interface UrlQuestion {
  mode?: 'url' | undefined
  message: string
  /** `accept` means that the person agreed to open this, not that they finished there. */
  url: string
  fallback?: Pick<Decision<unknown>, 'action'> | undefined
}

type SampleSettings = {
  [Name in Exclude<keyof SampleParams, 'messages' | 'maxTokens'>]?: SampleParams[Name] | undefined
}

/** What `ex.sample` asks of the client's model. */
export interface SampleQuestion extends SampleSettings {
  /** A string is one message from the user. */
  messages: string | SampleParams['messages']
  /** Default: 1,024. */
  maxTokens?: number | undefined
  /** A string is the text of the model's reply. */
  fallback?: string | SampleResult | undefined
}

/** The model's reply, with its text blocks joined in `text`. */
export type SampleAnswer = SampleResult & { text: string } & Asked

/** The options of `ex.roots`. The `fallback` is used if the client has no roots to give. */
export interface RootsQuestion {
  fallback?: { roots: Root[] } | undefined
}

/** What `ex.roots` gives. */
export type RootsAnswer = { roots: Root[] } & Asked

const ASK_OPTIONS: OptionNames<FormQuestion> = { mode: true, message: true, schema: true, url: true, fallback: true }
const DECISION_FIELDS: OptionNames<Decision<unknown>> = { action: true, content: true }
const SAMPLE_OPTIONS: OptionNames<SampleQuestion> = {
  messages: true,
  maxTokens: true,
  fallback: true,
  systemPrompt: true,
  temperature: true,
  stopSequences: true,
  modelPreferences: true,
  includeContext: true,
  metadata: true,
  tools: true,
  toolChoice: true,
}
const ROOTS_OPTIONS: OptionNames<RootsQuestion> = { fallback: true }

export interface Question {
  readonly request: InputRequest
  readonly needs: ClientCapabilities
  readonly fallback: object | undefined
  /** The handler gets the client's answer as it came. */
  readonly isForwarded?: boolean
  suits(client: ClientContext): boolean
  check(answer: Fields): Awaitable<Validation>
}

export function elicitation(key: string, question: FormQuestion | UrlQuestion): Question {
  if (typeof question?.message !== 'string') throw new TypeError('ex.ask takes a key, then { message }.')
  checkOptions('ex.ask', question, ASK_OPTIONS)
  checkOptions('ex.ask: fallback', question.fallback, DECISION_FIELDS)
  const { mode, url, schema } = question as Partial<Record<keyof FormQuestion, unknown>>
  if (url === undefined && mode !== 'url') return form(key, question as FormQuestion)
  if (schema) throw new TypeError(`question "${key}": give a "schema" or a "url", not both.`)
  return urlQuestion(key, question as UrlQuestion)
}

const YES_OR_NO = compileForm(undefined, 'a question with no form')

function form(key: string, { message, schema, fallback }: FormQuestion): Question {
  const compiled = schema === undefined ? YES_OR_NO : compileForm(schema, `question "${key}"`)
  const requestedSchema = freezeJson(compiled.json) as FormParams['requestedSchema']
  return {
    request: { method: 'elicitation/create', params: { message, requestedSchema } },
    needs: { elicitation: { form: {} } },
    fallback: fallback?.action === 'accept' ? { content: {}, ...fallback } : fallback,
    // A capability that names neither mode means forms.
    suits: ({ revision, capabilities: { elicitation } }) =>
      revision.elicitation !== 'none' && isObject(elicitation) && Boolean(elicitation.form || !elicitation.url),
    check(answer) {
      if (answer.action !== 'accept') return checkAction(answer)
      return andThen(compiled.validate(answer.content ?? {}), (content) =>
        content.problem === undefined ? { value: { action: 'accept', content: schema ? content.value : {} } } : content,
      )
    },
  }
}

function urlQuestion(key: string, { message, url, fallback }: UrlQuestion): Question {
  if (!URL.canParse(url)) throw new TypeError(`question "${key}": "url" must be an absolute URL.`)
  return {
    request: { method: 'elicitation/create', params: { mode: 'url', message, url: String(url) } },
    needs: { elicitation: { url: {} } },
    fallback,
    suits: ({ revision, capabilities }) => revision.elicitation === 'rich' && Boolean(capabilities.elicitation?.url),
    check: checkAction,
  }
}

function checkAction({ action }: Fields): Validation {
  if (action === 'accept' || action === 'decline' || action === 'cancel') return { value: { action } }
  return { problem: '"action" must be "accept", "decline" or "cancel".' }
}

export function sampling(key: string, question: SampleQuestion): Question {
  checkOptions('ex.sample', question, SAMPLE_OPTIONS)
  let { messages, maxTokens = 1024, fallback, ...rest } = question
  if (typeof messages === 'string') messages = [{ role: 'user', content: { type: 'text', text: messages } }]
  if (!Array.isArray(messages)) throw new TypeError(`question "${key}": ex.sample takes a key, then { messages }.`)
  if (typeof fallback === 'string') {
    fallback = { role: 'assistant', model: 'none', content: { type: 'text', text: fallback } }
  }
  const usesTools = Boolean(rest.tools ?? rest.toolChoice)
  return {
    request: { method: 'sampling/createMessage', params: { messages, maxTokens, ...rest } },
    needs: { sampling: usesTools ? { tools: {} } : {} },
    fallback: fallback && withText(fallback),
    suits: ({ revision, capabilities: { sampling } }) =>
      isObject(sampling) && (!usesTools || (revision.samplingTools && Boolean(sampling.tools))),
    check(answer) {
      const valid = (answer.role === 'user' || answer.role === 'assistant') && typeof answer.model === 'string'
      if (valid && [answer.content].flat().every(isBlock)) return { value: withText(answer as unknown as SampleResult) }
      return { problem: 'a sampling result needs a "role", a "model" and "content" blocks.' }
    },
  }
}

function isBlock(block: unknown): block is SamplingContent {
  return isObject(block) && typeof (block.type === 'text' ? block.text : block.type) === 'string'
}

function withText(result: SampleResult): SampleResult & { text: string } {
  const texts = [result.content].flat().map((block) => (block.type === 'text' ? block.text : ''))
  return { ...result, text: texts.join('') }
}

export function rootsListing(question: RootsQuestion): Question {
  checkOptions('ex.roots', question, ROOTS_OPTIONS)
  const { fallback } = question
  checkOptions('ex.roots: fallback', fallback, { roots: true })
  return {
    request: { method: 'roots/list', params: {} },
    needs: { roots: {} },
    fallback,
    suits: ({ capabilities }) => isObject(capabilities.roots),
    check: ({ roots }) =>
      Array.isArray(roots) && roots.every((root) => typeof root?.uri === 'string')
        ? { value: { roots } }
        : { problem: '"roots" must be a list of objects, each with a "uri".' },
  }
}
