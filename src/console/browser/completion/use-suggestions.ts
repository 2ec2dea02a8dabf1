import { useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { MAX_COMPLETION_VALUES } from '../../../protocol/types.ts'
import { messageOf, textOf } from '../text.ts'
import type { Source } from './sources.ts'

/** Short, since the list is blank until the answer comes. A held key still makes one request. */
const DEBOUNCE_MS = 40

/** The title and the description are empty where the server gave none. */
export interface Suggestion {
  value: string
  title: string
  description: string
}

export interface Suggestions {
  values: Suggestion[]
  /** How many matches are left out. `true` if the server does not say. */
  more: number | boolean
}

interface Answer {
  /** For exactly this text and context, or `undefined` until they have come. */
  suggestions: Suggestions | undefined
  /** Why the source last failed. It stays until the source answers again, so that the form does not jump. */
  problem: string | undefined
}

/** Asks the source about `typed`. Without text it asks nothing. */
export function useSuggestions({ client, target, name, filled }: Source, typed?: string): Answer {
  // A new identity for each question: an answer to an earlier one, even in the same words, is never shown.
  const question = useMemo(() => ({}), [client, JSON.stringify([target, name, filled, typed])])
  const [answer, setAnswer] = useState<Suggestions & { question: object; problem?: string }>()
  useLayoutEffect(() => {
    if (typed === undefined) return
    const completer = client.completer(target, name, { debounceMs: DEBOUNCE_MS })
    completer(typed, filled).then(
      (completion) => {
        if (!completion) return
        const all: Partial<Suggestion>[] = completion.suggestions ?? completion.values.map((value) => ({ value }))
        const values = all.slice(0, MAX_COMPLETION_VALUES).map(({ value, title, description }) => ({
          value: textOf(value),
          title: textOf(title),
          description: textOf(description),
        }))
        const left = Math.max(Number(completion.total) || 0, completion.values.length) - values.length
        setAnswer({ question, values, more: left || completion.hasMore === true })
      },
      (error) => setAnswer({ question, values: [], more: false, problem: messageOf(error) }),
    )
    return completer.cancel
  }, [question])
  return { suggestions: answer?.question === question ? answer : undefined, problem: answer?.problem }
}
