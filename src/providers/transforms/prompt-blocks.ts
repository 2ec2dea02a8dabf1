import type { ContentBlock, GetPromptResult } from '../../index.ts'

/** A prompt's messages as plain blocks. Unless they are all the user's, a line such as `[assistant]` opens each turn. */
export function blocksOf({ messages }: GetPromptResult): ContentBlock[] {
  const isConversation = messages.some(({ role }) => role !== 'user')
  return messages.flatMap(({ role, content }, at): ContentBlock[] =>
    isConversation && role !== messages[at - 1]?.role ? [{ type: 'text', text: `[${role}]` }, content] : [content],
  )
}
