import type { JSX } from 'preact'
import type { Client } from '../../../index.ts'
import type { UpstreamState } from '../../../providers/proxy/index.ts'
import { Bird } from '../parts/icon.tsx'
import { type Catalog, parseAddress } from '../state/catalog.ts'
import { textOf } from '../text.ts'
import { UpstreamList } from './upstream-list.tsx'

interface Props {
  client: Client
  name: string
  catalog: Catalog
  upstreams: UpstreamState[]
  endpoint: URL
  /** It may name an item that the server does not list. */
  address: string
}

/** The first page: what the server says of itself, and a way in. */
export function Overview({ client, name, catalog, upstreams, endpoint, address }: Props): JSX.Element {
  const { serverInfo, instructions, capabilities, revision } = client
  const wanted = parseAddress(address)
  const listing = wanted && catalog[wanted.kind]
  if (listing?.isLoading) return <p class="empty">Waiting for the server’s list…</p>
  const prompts = catalog.prompt?.entries.filter(({ kind, item }) => kind === 'prompt' && item.arguments?.length) ?? []
  const completable = prompts[0] ?? catalog.template?.entries[0]
  const { extensions, ...core } = capabilities
  const facts = {
    Endpoint: endpoint.href,
    Version: textOf(serverInfo?.version),
    Revision: revision,
    Capabilities: Object.keys(core).join(', ') || 'none',
    ...(extensions && { Extensions: Object.keys(extensions).join(', ') }),
  }
  return (
    <article class="overview">
      {wanted && (
        <p class="problem" role="alert">
          {listing?.problem ?? `The server lists no ${wanted.kind} “${wanted.key}”.`}
        </p>
      )}
      <Bird />
      <h2>{name}</h2>
      {[textOf(serverInfo?.description), instructions].map((text) => text && <p class="lead">{text}</p>)}
      <dl>
        {Object.entries(facts).map(([term, fact]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{fact}</dd>
          </div>
        ))}
      </dl>
      {completable && (
        <a class="button primary" href={`#${completable.id}`}>
          Try completion in {completable.title || completable.key}
        </a>
      )}
      <UpstreamList label="Upstreams" upstreams={upstreams} first={100} />
    </article>
  )
}
