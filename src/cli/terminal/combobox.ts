import type { Key } from 'node:readline'
import { styleText } from 'node:util'
import { getRows, TextPrompt } from '@clack/core'
import { S_BAR, S_BAR_END, symbol } from '@clack/prompts'
import { type Completion, suggestionsOf } from '../../index.ts'
import { andMore, oneLine } from './printable.ts'
import { suggestionLine } from './suggestion.ts'

export interface ComboboxOptions {
  label: string
  hint?: string | undefined
  /** Whether Enter on an empty line leaves the value out. */
  optional?: boolean
  /** Resolves to `undefined` if newer text has overtaken `typed`. */
  suggest(typed: string): Promise<Completion | undefined>
  /** Says what is wrong with a value, if anything. */
  check?(value: string): string | undefined
  signal: AbortSignal
}

const MOST_ROWS = 8
/** The place above the first suggestion, where Enter takes the text as it was typed. */
const AS_TYPED = -1

/** A line of text with suggestions under it. Clack's own autocomplete cannot wait for a server, nor take free text. */
export class Combobox extends TextPrompt {
  readonly #options: ComboboxOptions
  #typed = ''
  #completion: Completion = { values: [] }
  #failure = ''
  #active = AS_TYPED
  #isStale = true
  #owesTab = false

  constructor(options: ComboboxOptions) {
    super({
      output: process.stderr,
      signal: options.signal,
      validate: (value) => options.check?.(value ?? ''),
      render: () => this.#frame(),
    })
    this.#options = options
    this.on('key', (_, key) => this.#pressed(key))
    void this.#refresh()
  }

  /** Enter on a folder opens it. */
  protected override _shouldSubmit(): boolean {
    const chosen = this.#completion.values[this.#active]
    const opens = chosen?.endsWith('/') && chosen !== this.#typed
    // The line editor has emptied its line, so whatever is not submitted must be written back.
    if (chosen && opens) this.#accept(chosen)
    else this._setValue(chosen ?? this.#typed)
    return !opens
  }

  #pressed({ name }: Key): void {
    const { values } = this.#completion
    if (name === 'up' || name === 'down') {
      // The line editor takes these keys for its history.
      if (this.userInput !== this.#typed) this.#write(this.#typed)
      if (this.#isStale) return
      this.#active = Math.min(Math.max(this.#active + (name === 'up' ? -1 : 1), AS_TYPED), values.length - 1)
    } else if (name === 'tab') {
      this.#owesTab = true
      if (!this.#isStale) this.#tab()
    } else if (this.userInput !== this.#typed) {
      void this.#refresh()
    }
  }

  #tab(): void {
    this.#owesTab = false
    const value = this.#completion.values[Math.max(this.#active, 0)]
    if (value !== undefined) this.#accept(value)
  }

  #accept(value: string): void {
    // The line editor would act on control characters. Such a value can still be chosen with Enter.
    this.#write(value === oneLine(value) ? value : this.#typed)
    void this.#refresh()
  }

  #write(text: string): void {
    this.input.emit('keypress', undefined, { name: 'end' })
    this._clearUserInput()
    this._setUserInput(text, true)
  }

  async #refresh(): Promise<void> {
    const typed = this.userInput
    this.#typed = typed
    this.#isStale = true
    this.#owesTab = false
    this.#active = AS_TYPED
    let failure = ''
    const completion = await this.#options.suggest(typed).catch((error: Error): Completion => {
      failure = `No suggestions: ${error.message}`
      return { values: [] }
    })
    if (!completion || typed !== this.#typed || this.state === 'submit' || this.state === 'cancel') return

    const suggestions = completion.suggestions ?? suggestionsOf({ completion })
    const values = suggestions.map(({ value }) => value)
    this.#completion = { ...completion, values, suggestions }
    this.#failure = failure
    this.#isStale = false
    if (values.length > 0 && (typed || !this.#options.optional)) this.#active = Math.max(values.indexOf(typed), 0)
    if (this.#owesTab) this.#tab()
    // Clack redraws only on a key or on this event.
    this.output.emit('resize')
  }

  #frame(): string {
    const { label, hint, optional } = this.#options
    const about = [hint, optional && '(optional)'].filter(Boolean).join(' ')
    const head = `${styleText('gray', S_BAR)}\n${symbol(this.state)}  ${oneLine(label)}  ${dim(oneLine(about))}`
    if (this.state === 'submit' || this.state === 'cancel') {
      return `${head}\n${styleText('gray', S_BAR)}  ${dim(oneLine(this.value ?? ''))}`
    }
    const problem = this.state === 'error' ? this.error : this.#failure
    const keys = this.#completion.values.length > 0 ? '↑↓ choose · Tab fills in · Enter accepts' : ''
    const foot = problem ? styleText('yellow', oneLine(problem)) : dim(keys)
    const body = [this.userInputWithCursor, ...this.#rows()].map((row) => `${styleText('cyan', S_BAR)}  ${row}\n`)
    return `${head}\n${body.join('')}${styleText('cyan', S_BAR_END)}  ${foot}\n`
  }

  #rows(): string[] {
    const count = Math.max(Math.min(MOST_ROWS, getRows(this.output) - 7), 1)
    const first = Math.max(this.#active + 1 - count, 0)
    const rows = (this.#completion.suggestions ?? []).slice(first, first + count).map((suggestion, index) => {
      const line = suggestionLine(suggestion, this.#typed)
      return first + index === this.#active ? styleText('green', `› ${line}`) : dim(`  ${line}`)
    })
    const more = andMore(this.#completion, first + rows.length)
    return more ? [...rows, dim(`  ${more}`)] : rows
  }
}

function dim(text: string): string {
  return text && styleText('dim', text)
}
