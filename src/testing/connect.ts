import { Client, type ClientOptions } from '../client/client.ts'
import { CLIENT_OPTIONS } from '../client/options.ts'
import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import { quote } from '../protocol/errors.ts'
import type { ElicitParams, ElicitResult, Root, SampleResult } from '../protocol/input.ts'
import type { Principal } from '../protocol/principal.ts'
import { PROTOCOL_VERSIONS, type ProtocolVersion } from '../protocol/revisions.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'

/** What the server is told when it asks. Anything else that it asks for fails the call. */
export interface Answers {
  /** Answers in the order of the questions, or each under a part of its question's message. */
  ask?: readonly ElicitResult[] | Record<string, ElicitResult> | undefined
  /** What the model says, in order. A string is its text. */
  sample?: readonly (string | SampleResult)[] | undefined
  roots?: readonly Root[] | undefined
}

/** The options of `connect`: those of a client, who the caller is, and how questions are answered. */
export interface ConnectOptions extends ClientOptions {
  /** Who the registry takes the caller to be. */
  principal?: Principal | undefined
  answers?: Answers | undefined
}

const OPTIONS: OptionNames<ConnectOptions> = { ...CLIENT_OPTIONS, principal: true, answers: true }
const ANSWERS: OptionNames<Answers> = { ask: true, sample: true, roots: true }

interface InProcess {
  connect(receiver: Receiver, options: { principal?: Principal }): Awaitable<Connection>
}

/** An initialized client of a registry in this process. Messages pass as text, just as they do over a wire. */
export async function connect<Server extends InProcess>(
  registry: Server,
  given: ConnectOptions = {},
): Promise<Client<Server>> {
  checkOptions('connect', given, OPTIONS)
  checkOptions('The answers option', given.answers, ANSWERS)
  const { principal, answers, ...options } = given
  const target: Connectable = { connect: (receiver) => registry.connect(receiver, { principal }) }
  const client = new Client<Server>(target, answers ? withAnswers(options, answers) : options)
  await client.initialize()
  return client
}

/** Runs `test` with a fresh client on each revision in turn, newest first. A failure names its revision. */
export async function everyRevision<Server extends InProcess>(
  registry: Server,
  test: (client: Client<Server>, revision: ProtocolVersion) => unknown,
  options: Omit<ConnectOptions, 'protocolVersion'> = {},
): Promise<void> {
  const { protocolVersion: _, ...known } = OPTIONS
  checkOptions('everyRevision', options, known)
  for (const protocolVersion of PROTOCOL_VERSIONS) {
    let client: Client<Server> | undefined
    try {
      client = await connect(registry, { ...options, protocolVersion })
      await test(client, protocolVersion)
    } catch (error) {
      throw named(error, `On ${protocolVersion}: `)
    } finally {
      await client?.close()
    }
  }
}

/** The error itself is kept where it can be, because test runners read their diff from it. */
function named(error: unknown, prefix: string): Error {
  if (!(error instanceof Error)) return new Error(prefix + String(error), { cause: error })
  const { message, stack } = error
  if (!Reflect.set(error, 'message', prefix + message)) return new Error(prefix + message, { cause: error })
  error.stack = stack?.replace(message, () => error.message)
  return error
}

/** An option that is given comes before a canned one, unless it is `undefined`. */
function withAnswers(options: ClientOptions, answers: Answers): ClientOptions {
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  return { ...canned(answers), ...Object.fromEntries(given) }
}

function canned({ ask, sample = [], roots }: Answers): ClientOptions {
  const inOrder = Array.isArray(ask) ? [...ask] : undefined
  const samples = [...sample]
  const answerTo = ({ message }: ElicitParams): ElicitResult | undefined =>
    inOrder ? inOrder.shift() : Object.entries(ask ?? {}).find(([part]) => message.includes(part))?.[1]
  return {
    capabilities: { sampling: { tools: {}, context: {} } },
    onAsk: (params) => answerTo(params) ?? unexpected(`question ${quote(params.message)}`, 'ask'),
    onSample(): SampleResult {
      const said = samples.shift() ?? unexpected('sampling request', 'sample')
      return typeof said === 'string'
        ? { role: 'assistant', model: 'canned', content: { type: 'text', text: said } }
        : said
    },
    roots: () => roots ?? unexpected('request for roots', 'roots'),
  }
}

function unexpected(what: string, field: keyof Answers): never {
  throw new Error(`The server sent an unexpected ${what}. Add an answer to answers.${field}.`)
}
