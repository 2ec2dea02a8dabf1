import { invalidParams } from '../../protocol/errors.ts'
import type { Fields, GetPromptResult } from '../../protocol/types.ts'
import { andThen } from '../../runtime/awaitable.ts'
import type { OptionNames } from '../../runtime/options.ts'
import { fieldsOf } from '../../schema/fields.ts'
import { compileInput, type Schema } from '../../schema/schema.ts'
import { partsOf, toPromptMessage, wholeResult } from '../content.ts'
import type { Exchange } from '../exchange.ts'
import { scoped } from '../scope.ts'
import { checkDeclaration, describedBy, ITEM_OPTIONS } from './checks.ts'
import { argumentsAmong, completerFor, sourcesOf } from './completion.ts'
import type { ArgumentsOf, Handler, PromptOptions } from './declarations.ts'
import type { Item } from './provider.ts'
import { acceptorFor } from './suggested-arguments.ts'

const OPTIONS: OptionNames<PromptOptions> = { ...ITEM_OPTIONS, input: true, complete: true }

/** Makes a prompt for a provider or a transform to offer. It takes what `registry.prompt` takes. */
export function definePrompt<Input extends Schema | undefined = undefined>(
  name: string,
  options: PromptOptions<Input>,
  handler: Handler<ArgumentsOf<Input>>,
): Item<'prompt'> {
  const where = checkDeclaration('prompt', name, options, handler, OPTIONS)
  const { description, visible, scopes, statelessAnswers, timeoutMs } = options
  const input = compileInput(options.input, where)
  const fields = fieldsOf(input.json)
  const optional = new Set(fields.filter(({ required }) => !required).map(({ name }) => name))
  const listed = fields.map(({ name, title, description, required }) => ({ name, title, description, required }))
  const declared = argumentsAmong(fields)
  const sources = sourcesOf(options.complete, declared, where)
  const { accept, resolve } = acceptorFor(input, declared, sources)
  // The registry's completion handler, once it has one, is a source for every argument.
  const titled = (ex: Exchange) => scoped(ex).scope.hooks.completionHandler && fields

  const toResult = (value: unknown): GetPromptResult =>
    (wholeResult(value, 'messages') as GetPromptResult | undefined) ?? {
      description,
      messages: partsOf(value).map((part) => toPromptMessage(part, 'user')),
    }

  return {
    entry: { name, ...describedBy(options, where), arguments: listed },
    visible,
    scopes,
    statelessAnswers,
    complete: completerFor(declared, sources, { type: 'ref/prompt', name }),
    resolveArguments: (args, ex) => resolve(args, ex, titled(ex)),
    run: (args, ex) =>
      andThen(accept(withoutBlanks(args, optional), ex, titled(ex)), (valid) => {
        if (valid.problem !== undefined) throw invalidParams(`Invalid arguments for ${where}: ${valid.problem}`)
        return andThen(scoped(ex).callHandler(handler, valid.value as Fields, timeoutMs), toResult)
      }),
  }
}

/** Hosts send an empty string for a field that was left blank. For an optional argument, that is no value. */
function withoutBlanks(args: Fields, optional: ReadonlySet<string>): Fields {
  const isBlank = (name: string): boolean => args[name] === '' && optional.has(name)
  if (!Object.keys(args).some(isBlank)) return args
  return Object.fromEntries(Object.entries(args).filter(([name]) => !isBlank(name)))
}
