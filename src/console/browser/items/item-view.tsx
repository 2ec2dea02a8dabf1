import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { type Client, writeJson } from '../../../index.ts'
import { appUriOf, isMeantFor } from '../../../protocol/apps.ts'
import { AppView } from '../apps/app-view.tsx'
import { Boundary } from '../parts/boundary.tsx'
import { Icon } from '../parts/icon.tsx'
import { Code } from '../results/code.tsx'
import { RunView } from '../results/run-view.tsx'
import type { Entry } from '../state/catalog.ts'
import type { Connection } from '../state/connection.ts'
import { textOf } from '../text.ts'
import { EventForm } from './event-form.tsx'
import { PromptForm } from './prompt-form.tsx'
import { ResourceForm } from './resource-form.tsx'
import { SkillForm } from './skill-form.tsx'
import { TaskForm } from './task-form.tsx'
import { ToolForm } from './tool-form.tsx'

const HINTS = {
  readOnlyHint: 'read-only',
  destructiveHint: 'destructive',
  idempotentHint: 'idempotent',
  openWorldHint: 'open world',
}

/** One item of any kind: what it is, its form, and its latest result. */
export function ItemView(props: { entry: Entry; client: Client; connection: Connection }): JSX.Element {
  const { entry, client, connection } = props
  const heading = useRef<HTMLHeadingElement>(null)
  // Coming from the list, the next Tab should reach the form. A reconnection must not take the focus from the header.
  useLayoutEffect(() => {
    if (document.activeElement?.closest('header')) return
    heading.current?.focus({ preventScroll: true })
    for (const scroller of [window, heading.current?.closest('main')]) scroller?.scrollTo(0, 0)
  }, [])
  const shared = { client, connection }
  return (
    <article class="item">
      <a class="back" href="#/">
        <Icon name="back" /> All items
      </a>
      <div class="eyebrow">
        <span>{entry.kind}</span>
        {entry.title && <code>{entry.key}</code>}
        {tagsOf(entry).map((tag) => (
          <span key={tag} class={tag === HINTS.destructiveHint ? 'tag bad' : 'tag'}>
            {tag}
          </span>
        ))}
      </div>
      <h2 ref={heading} tabIndex={-1}>
        {entry.title || entry.key}
      </h2>
      {entry.description && <p class="lead">{entry.description}</p>}
      <Boundary>
        {entry.kind === 'tool' && <ToolForm entry={entry} {...shared} />}
        {entry.kind === 'prompt' && <PromptForm entry={entry} {...shared} />}
        {(entry.kind === 'resource' || entry.kind === 'template') && <ResourceForm entry={entry} {...shared} />}
        {entry.kind === 'skill' && <SkillForm entry={entry} {...shared} />}
        {entry.kind === 'event' && <EventForm entry={entry} {...shared} />}
        {entry.kind === 'task' && <TaskForm entry={entry} {...shared} />}
      </Boundary>
      {entry.kind === 'tool' && <AppView entry={entry} {...shared} />}
      <RunView id={entry.id} connection={connection} />
      <Definition item={entry.item} />
    </article>
  )
}

function Definition({ item }: { item: object }): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  return (
    <details class="definition" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Definition</summary>
      {isOpen && <Code text={writeJson(item)} isJson />}
    </details>
  )
}

function tagsOf({ kind, item }: Entry): string[] {
  if (kind === 'resource' || kind === 'template') return item.mimeType ? [textOf(item.mimeType)] : []
  if (kind !== 'tool') return []
  const hints = Object.entries(HINTS).flatMap(([hint, tag]) =>
    item.annotations?.[hint as keyof typeof HINTS] ? tag : [],
  )
  return [...hints, ...(appUriOf(item) ? ['app'] : []), ...(isMeantFor('model', item) ? [] : ['hidden from models'])]
}
