import { Client, type ClientOptions } from '../client/client.ts'
import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import { quote } from '../protocol/errors.ts'
import type { ElicitParams, ElicitResult, Root, SampleResult } from '../protocol/input.ts'
import type { Principal } from '../protocol/principal.ts'
import { PROTOCOL_VERSIONS, type ProtocolVersion } from '../protocol/revisions.ts'
import type { Awaitable } from '../runtime/awaitable.ts'

/** What the server is told when it asks. Anything else that it asks for fails the call. */
export interface Answers {
  /** Answers in the order of the questions, or each under a part of its question's message. */
  ask?: readonly ElicitResult[] | Record<string, ElicitResult>
  /** What the model says, in order. A string is its text. */
  sample?: readonly (string | SampleResult)[]
  roots?: readonly Root[]
}

export interface ConnectOptions extends ClientOptions {
  /** Who the registry takes the caller to be. */
  principal?: Principal
  answers?: Answers
}

interface InProcess {
  connect(receiver: Receiver, options: { principal?: Principal }): Awaitable<Connection>
}

/** An initialized client of a registry in this process. Messages pass as text, just as they do over a wire. */
export async function connect<Server extends InProcess>(
  registry: Server,
  { principal, answers, ...options }: ConnectOptions = {},
): Promise<Client<Server>> {
  const target: Connectable = { connect: (receiver) => registry.connect(receiver, { principal }) }
  const client = new Client<Server>(target, { ...(answers && canned(answers)), ...options })
  await client.initialize()
  return client
}

/** Runs `test` with a fresh client on each revision in turn, newest first. A failure names its revision. */
export async function everyRevision<Server extends InProcess>(
  registry: Server,
  test: (client: Client<Server>, revision: ProtocolVersion) => unknown,
  options: Omit<ConnectOptions, 'protocolVersion'> = {},
): Promise<void> {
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
