import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { UpstreamState } from '../../../providers/proxy/index.ts'
import { Highlight } from '../parts/highlight.tsx'
import { Icon } from '../parts/icon.tsx'
import { isComposing } from '../parts/keys.ts'
import { useFirst } from '../parts/use-first.tsx'
import { KINDS, LISTED_KINDS, type Listing, search } from '../state/catalog.ts'
import { useCell } from '../state/cell.ts'
import type { Lists } from '../state/lists.ts'
import { clip, count } from '../text.ts'
import { UpstreamList } from './upstream-list.tsx'

const FIRST_SHOWN = 30

interface Props {
  lists: Lists
  upstreams: UpstreamState[]
  /** The id of the entry that is open. */
  current: string | undefined
}

/** All that the server offers, with a search. */
export function Sidebar({ lists, upstreams, current }: Props): JSX.Element {
  const catalog = useCell(lists.catalog)
  const [query, setQuery] = useState('')
  const input = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    addEventListener('keydown', (event) => {
      if (event.key !== '/' || (event.target as Element).matches('input, textarea, select, dialog *')) return
      event.preventDefault()
      input.current?.focus()
      input.current?.select()
    })
  }, [])
  const groups = useMemo(
    () =>
      LISTED_KINDS.map((kind) => ({ kind, ...catalog[kind], entries: search(catalog[kind]?.entries ?? [], query) })),
    [catalog, query],
  )
  const found = groups.flatMap(({ entries }) => entries)
  const openFirst = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !isComposing(event) && found[0]) location.hash = found[0].id
  }
  return (
    <nav aria-label="Catalog">
      <div class="search">
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label="Search"
          aria-keyshortcuts="/"
          placeholder="Search"
          onInput={(event) => setQuery(event.currentTarget.value)}
          onKeyDown={openFirst}
        />
        {!query && <kbd>/</kbd>}
      </div>
      <div class="groups">
        <p class={found.length > 0 || !query ? 'unseen' : 'empty'} role="status">
          {query && (found.length > 0 ? `${count(found.length)} found` : 'Nothing matches.')}
        </p>
        <UpstreamList
          label="Upstreams that are down"
          upstreams={upstreams.filter(({ state }) => state === 'failed')}
          first={2}
        />
        {groups.map(({ kind, ...listing }) => (
          <Group
            key={kind + query}
            label={KINDS[kind].label}
            listing={listing}
            query={query}
            current={current}
            onRetry={() => lists.load(kind)}
          />
        ))}
      </div>
    </nav>
  )
}

interface GroupProps {
  label: string
  listing: Listing
  query: string
  current: string | undefined
  onRetry(): void
}

function Group({ label, listing, query, current, onRetry }: GroupProps): JSX.Element | null {
  const [shown, more] = useFirst(listing.entries, FIRST_SHOWN)
  if (shown.length === 0 && !listing.problem && !listing.isLoading) return null
  return (
    <section>
      <h2>
        {label} <span class="count">{listing.isLoading ? 'Loading…' : count(listing.entries.length)}</span>
      </h2>
      {listing.problem && (
        <p class="problem">
          {listing.problem}{' '}
          <button type="button" class="quiet" onClick={onRetry}>
            Try again
          </button>
        </p>
      )}
      <ul>
        {shown.map(({ id, key, title, description }) => (
          <li key={id}>
            <a href={`#${id}`} aria-current={id === current ? 'page' : undefined}>
              <span class="entry-key">
                <Highlight text={clip(key, 200)} typed={query} />
              </span>
              <span class="entry-about">
                <Highlight text={clip(description || title, 200)} typed={query} />
              </span>
            </a>
          </li>
        ))}
      </ul>
      {more}
    </section>
  )
}
