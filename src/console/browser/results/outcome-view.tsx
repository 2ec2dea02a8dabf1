import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { type CallToolResult, type ResourceContents, ServerError, writeJson } from '../../../index.ts'
import { useFirst } from '../parts/use-first.tsx'
import type { Outcome } from '../state/runs.ts'
import { messageOf } from '../text.ts'
import { Block, Contents, Figure } from './block.tsx'
import { Code, SharedRoom } from './code.tsx'
import { Messages } from './messages.tsx'

export function OutcomeView({ outcome }: { outcome: Outcome }): JSX.Element {
  switch (outcome.kind) {
    case 'tool':
      return <ToolResult result={outcome.result} />
    case 'prompt':
      return <Messages messages={outcome.result.messages} />
    case 'resource':
      return (
        <>
          {outcome.note && <p class="muted">{outcome.note}</p>}
          <AllContents all={outcome.result.contents} />
        </>
      )
    case 'error':
      return <Failure error={outcome.error} />
    case 'cancelled':
      return <p class="muted">The console has stopped waiting. The server may have done some or all of the work.</p>
  }
}

function ToolResult({ result: { content, structuredContent } }: { result: CallToolResult }): JSX.Element {
  const structured = useMemo(() => writeJson(structuredContent) as string | undefined, [structuredContent])
  // Servers repeat structured content as text, for older clients.
  const [blocks, more] = useFirst(structured ? content.filter(({ text }) => text !== structured) : content, 50)
  return (
    <>
      <SharedRoom texts={blocks.length}>
        {blocks.map((block, index) => (
          <Block key={index} block={block} />
        ))}
      </SharedRoom>
      {more}
      {structured && (
        <Figure caption={['Structured content']}>
          <Code text={structured} isJson />
        </Figure>
      )}
      {!structured && blocks.length === 0 && <p class="muted">The result has no content.</p>}
    </>
  )
}

function AllContents({ all }: { all: ResourceContents[] }): JSX.Element {
  const [shown, more] = useFirst(all, 50)
  return (
    <SharedRoom texts={shown.length}>
      {shown.map((contents, index) => (
        <Contents key={index} contents={contents} />
      ))}
      {more}
    </SharedRoom>
  )
}

function Failure({ error }: { error: unknown }): JSX.Element {
  const data = error instanceof ServerError ? error.data : undefined
  return (
    <>
      <Code text={messageOf(error)} />
      {data !== undefined && <Code text={writeJson(data)} isJson />}
    </>
  )
}
