// Asks the person for values, one field at a time.
import { isCancel, updateSettings } from '@clack/prompts'
import { type Completion, type CompletionRef, choices, suggestionsOf, type ToolRef } from '../../index.ts'
import { writeJson } from '../../protocol/json.ts'
import type { Field } from '../../schema/fields.ts'
import { referencesOf } from '../../schema/json/references.ts'
import { ADVISORY, loadValidator, plainValidator } from '../../schema/json/validator.ts'
import { type JsonSchema, listedValues, schemasAt } from '../../schema/json-schema.ts'
import type { Verdict } from '../../schema/problem.ts'
import { typedValue } from '../arguments.ts'
import type { CommandContext } from '../command.ts'
import { Failure, SIGNAL_EXITS } from '../failure.ts'
import { Combobox, type ComboboxOptions } from './combobox.ts'
import { alone } from './status.ts'

const DEBOUNCE_MS = 30

// Ctrl-D closes the line editor, and a prompt that is not told so would wait for keys that never come.
updateSettings({ aliases: { '\x04': 'cancel' } })
// After Ctrl-Z and `fg` the line editor pauses its input, and leaves it to the program to resume.
process.on('SIGCONT', () => setImmediate(() => process.stdin.isRaw && process.stdin.resume()))

/** A prompt takes Ctrl-C as a key, so it is passed on as the signal that it would have been. */
export function answered<T>(outcome: T | symbol, signal: AbortSignal): T {
  // A line editor that was suspended believes its input paused, and would leave it to keep the process alive.
  process.stdin.pause()
  if (!isCancel(outcome)) return outcome as T
  if (!signal.aborted) process.emit('SIGINT', 'SIGINT')
  throw new Failure(SIGNAL_EXITS.SIGINT)
}

async function ask(options: ComboboxOptions): Promise<string> {
  return answered<string | undefined>(await new Combobox(options).prompt(), options.signal) ?? ''
}

function among(values: string[]): ComboboxOptions['suggest'] {
  const source = choices(values, { match: 'anywhere' })
  return async (typed) => source(typed)
}

export function pick(label: string, names: string[], signal: AbortSignal): Promise<string> {
  const check = (name: string): string | undefined => (names.includes(name) ? undefined : 'Choose one from the list.')
  return alone(() => ask({ label, suggest: among(names), check, signal }))
}

/** Adds `fields` to `values`, completing each from the server, which sees the values so far. */
export async function askFields(
  fields: Field[],
  values: Map<string, unknown>,
  { ref, completed, schema }: { ref?: CompletionRef | ToolRef; completed?: string[]; schema: JsonSchema },
  { client, signal }: CommandContext,
): Promise<void> {
  for (const field of fields) {
    const isCompleted = ref && (completed?.includes(field.name) ?? true)
    const completer = isCompleted ? client.completer(ref, field.name, { debounceMs: DEBOUNCE_MS }) : undefined
    const filled = Object.fromEntries(values) as Record<string, string>
    const suggest = completer && ((typed: string) => completer(typed, filled))
    const value = await alone(() => askField(field, schema, signal, suggest)).finally(completer?.cancel)
    if (value !== undefined) values.set(field.name, value)
  }
}

/** A value that fits the field's schema, or `undefined` for an optional field that was left empty. */
export async function askField(
  { name, title, description, required, options }: Field,
  schema: JsonSchema,
  signal: AbortSignal,
  suggest?: ComboboxOptions['suggest'],
): Promise<unknown> {
  const [node] = schemasAt(schema, [name]) as (JsonSchema | undefined)[]
  const listed = options ?? listedValues(node?.items, schema).map(String)
  const isServedList = suggest !== undefined && node?.type === 'array'
  const isMultiple = isServedList || (!options && listed.length > 0)
  const toValue = (text: string): unknown => typedValue(isMultiple ? optionsIn(text, listed) : [text], name, schema)
  const hints = [
    description,
    isMultiple && '(separate several with commas)',
    node?.default !== undefined && `(default: ${writeJson(node.default)})`,
  ]
  const optional = !required || node?.default !== undefined

  // A prompt's check cannot wait.
  await loadValidator()
  const text = await ask({
    label: title ?? name,
    hint: hints.filter(Boolean).join(' '),
    optional,
    suggest: isServedList ? forLastMember(suggest, listed) : (suggest ?? among(listed)),
    // Clack shows what a check throws, too.
    check: (text) => (text === '' ? (optional ? undefined : 'This one is needed.') : problemWith(toValue(text), node)),
    signal,
  })
  if (text !== '') return toValue(text)
  return required ? node?.default : undefined
}

/** Completes what follows the last comma. Each value that is offered joins `offered`, so that its own commas split nothing. */
function forLastMember(suggest: ComboboxOptions['suggest'], offered: string[]): ComboboxOptions['suggest'] {
  return async (typed): Promise<Completion | undefined> => {
    const last = /,\s*$/.test(typed) ? '' : (optionsIn(typed, offered).at(-1) as string)
    const before = last === '' ? typed : typed.slice(0, typed.lastIndexOf(last))
    const completion = await suggest(last)
    if (!completion) return undefined
    const members = suggestionsOf({ completion })
    offered.push(
      ...members.map(({ value }) => value).filter((value) => value.includes(',') && !offered.includes(value)),
    )
    const suggestions = members.map((member) => ({ ...member, value: before + member.value }))
    return { ...completion, values: suggestions.map(({ value }) => value), suggestions }
  }
}

/** Splits `text` at the commas that are no part of an option or of a JSON list. The longest option that fits is taken. */
function optionsIn(text: string, listed: string[]): string[] {
  const rest = text.trim()
  const comesFirst = (option: string): boolean => rest.startsWith(option) && /^\s*(,|$)/.test(rest.slice(option.length))
  const [option] = listed.filter((one) => comesFirst(one.trim())).sort((a, b) => b.length - a.length)
  const first = option ?? (rest.startsWith('[') ? rest : rest.replace(/\s*,.*/s, ''))
  const after = rest.slice(first.trim().length).replace(/^\s*,/, '')
  return [first, ...(after ? optionsIn(after, listed) : [])]
}

function problemWith(value: unknown, node: JsonSchema = {}): string | undefined {
  try {
    const validate = plainValidator(referencesOf(node, 'the field'), { ...ADVISORY, checksFormats: true })
    return (validate(value) as Verdict).issues?.[0]?.message
  } catch {
    // A schema that cannot be used apart from its root is left to the server.
    return undefined
  }
}
