import type { Exchange, Item, Provider } from '../../index.ts'
import { type Download, load } from './document/load.ts'
import { checkedBaseUrl } from './document/servers.ts'
import { objectOf, textOf } from './document/values.ts'
import { checkOpenApiOptions, DEFAULT_TIMEOUT_MS, type OpenApiOptions } from './options.ts'
import { headersOf } from './request/credentials.ts'
import { Sender } from './request/send.ts'
import { toolsOf } from './tools.ts'

/** The tools of one API. */
export interface OpenApiProvider extends Provider {
  /** What the document says of the API. */
  readonly info: { readonly title?: string | undefined; readonly version?: string | undefined }
  /** An error for each operation that was left out. They also go to the registry's `onError`, at the first request. */
  readonly problems: readonly Error[]
}

const MAX_DOCUMENT_BYTES = 128 * 1024 * 1024
const NO_ITEMS: readonly Item[] = Object.freeze([])

/**
 * Makes a tool of each operation of a REST API. `document` is an object, a path or a URL, in JSON or YAML, of OpenAPI
 * 2.0, 3.0 or 3.1. No argument can change the host, the operation's path or the credentials.
 *
 * @example
 * registry.mount(await openapi('./crm.yaml', { headers: { authorization: `Bearer ${token}` } }), { prefix: 'crm' })
 */
export async function openapi(document: string | URL | object, options: OpenApiOptions = {}): Promise<OpenApiProvider> {
  checkOpenApiOptions(options)
  const baseUrl = options.baseUrl === undefined ? undefined : checkedBaseUrl(options.baseUrl)
  const sender = new Sender(options.fetch)
  const loaded = await load(document, (url) => download(url, baseUrl, sender, options))
  const { title, version } = objectOf(loaded.document.info)
  const { tools, problems } = toolsOf(loaded, baseUrl, sender, options)
  return providerOf(tools, problems, { title: textOf(title), version: textOf(version) }, sender)
}

function providerOf(tools: Item[], problems: Error[], info: OpenApiProvider['info'], sender: Sender): OpenApiProvider {
  const listed = Object.freeze(tools)
  const byName = new Map(tools.map((tool) => [tool.entry.name, tool]))
  const unreported = [...problems]
  const declared: NonNullable<Provider['declared']> = (kind) => (kind === 'tool' ? listed : NO_ITEMS)

  function report(ex: Exchange): void {
    if (unreported.length > 0) for (const problem of unreported.splice(0)) ex.report(problem)
  }

  return {
    info,
    problems,
    declared,
    list(kind, ex) {
      report(ex)
      return declared(kind)
    },
    find(kind, name, ex) {
      report(ex)
      return kind === 'tool' ? byName.get(name) : undefined
    },
    offers: (capability) => capability === 'tools' || capability === 'completions',
    close: () => sender.close(),
  }
}

/** The API's headers go with the request only if the author has said that the API is at the document's origin. */
async function download(
  url: URL,
  baseUrl: URL | undefined,
  sender: Sender,
  options: OpenApiOptions,
): ReturnType<Download> {
  const given = url.origin === baseUrl?.origin && typeof options.headers !== 'function' ? options.headers : undefined
  const headers = Object.fromEntries(headersOf(given).map(({ name, value }) => [name, value]))
  const signal = AbortSignal.timeout(options.timeoutMs ?? DEFAULT_TIMEOUT_MS)
  const request = { url, method: 'GET', headers, body: undefined, secrets: [], hasSecretBody: false }
  const onAbort: Exchange['onAbort'] = (abort) =>
    signal.addEventListener('abort', () => abort(new Error('It did not come within "timeoutMs".')))
  const answer = await sender.send(request, onAbort, MAX_DOCUMENT_BYTES)
  if (answer.status >= 300) throw new Error(`The server answered ${answer.status}.`)
  return { text: new TextDecoder().decode(answer.bytes), url: answer.url }
}
