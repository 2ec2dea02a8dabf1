import type { JSX } from 'preact'
import type { PromptMessage, SamplingMessage } from '../../../index.ts'
import { useFirst } from '../parts/use-first.tsx'
import { textOf } from '../text.ts'
import { Block } from './block.tsx'
import { SharedRoom } from './code.tsx'

type Message = PromptMessage | SamplingMessage | { role: 'system'; content: PromptMessage['content'] }

/** A conversation: a prompt's messages, or those that a model is to answer. */
export function Messages({ messages }: { messages: Message[] }): JSX.Element {
  const [shown, more] = useFirst(messages, 50)
  return (
    <SharedRoom texts={shown.length}>
      {shown.map(({ role, content }, index) => (
        <div key={index} class="message">
          <span class="role">{textOf(role)}</span>
          <div class="blocks">
            {[content].flat().map((block, place) => (
              <Block key={place} block={block} />
            ))}
          </div>
        </div>
      ))}
      {more}
    </SharedRoom>
  )
}
