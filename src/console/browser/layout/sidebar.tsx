import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Highlight } from '../parts/highlight.tsx'
import { Icon } from '../parts/icon.tsx'
import { useFirst } from '../parts/use-first.tsx'
import { ALL_KINDS, type Catalog, KINDS, type Shelf, search } from '../state/catalog.ts'
import { clip, count } from '../text.ts'

const FIRST_SHOWN = 30

/** All that the server offers, with a search. */
export function Sidebar({ catalog, current }: { catalog: Catalog; current: string | undefined }): JSX.Element {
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
  const groups = ALL_KINDS.map((kind) => ({
    kind,
    ...catalog[kind],
    entries: search(catalog[kind]?.entries ?? [], query),
  }))
  const found = groups.flatMap(({ entries }) => entries)
  const openFirst = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !event.isComposing && found[0]) location.hash = found[0].id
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
        {groups.map(({ kind, ...shelf }) => (
          <Group key={kind + query} label={KINDS[kind].label} shelf={shelf} query={query} current={current} />
        ))}
      </div>
    </nav>
  )
}

function Group(props: { label: string; shelf: Shelf; query: string; current: string | undefined }): JSX.Element | null {
  const { label, shelf, query, current } = props
  const [shown, more] = useFirst(shelf.entries, FIRST_SHOWN)
  if (shown.length === 0 && !shelf.problem) return null
  return (
    <section>
      <h2>
        {label} <span class="count">{count(shelf.entries.length)}</span>
      </h2>
      {shelf.problem && <p class="problem">{shelf.problem}</p>}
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
