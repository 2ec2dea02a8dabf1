import { invalidParams } from '../../protocol/errors.ts'
import { mirroredParams } from '../../protocol/mirrored-headers.ts'
import { findRevision } from '../../protocol/revisions.ts'
import { type CallToolResult, COMPLETES, type Fields, INPUT_UNION, type ToolAnnotations } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { fieldAt, fieldsOf } from '../../schema/fields.ts'
import { type Compiled, compileInput, compileOutput, type Schema } from '../../schema/schema.ts'
import { isMarked, partsOf, toBlock, toJsonText } from '../content.ts'
import { ToolError } from '../errors.ts'
import { type AroundTool, nest } from '../hooks.ts'
import { type ScopedExchange, scoped } from '../scope.ts'
import { checkDeclaration, checkToolName, describedBy, ITEM_OPTIONS, naming } from './checks.ts'
import { type Arguments, completerFor, sourcesOf } from './completion.ts'
import type { ArgumentsOf, Handler, ReturnOf, ToolOptions } from './declarations.ts'
import type { Item } from './provider.ts'
import { acceptorFor } from './suggested-arguments.ts'

const OWN_OPTIONS = { ...ITEM_OPTIONS, input: true, output: true, annotations: true, complete: true } as const
const ANNOTATIONS: OptionNames<ToolAnnotations> = {
  title: true,
  readOnlyHint: true,
  destructiveHint: true,
  idempotentHint: true,
  openWorldHint: true,
}

/** A tool's own options, and those of every extension that has been made, since a tool may be declared before its extension is added. */
const knownOptions: Record<string, true> = { ...OWN_OPTIONS }

export function allowToolOption(name: string): void {
  knownOptions[name] = true
}

/** Gives what an option adds to its tool's `_meta`. It throws for a bad value, and `where` names the tool. */
export type OptionMeta = (value: unknown, where: string) => Fields

const listedOptions = new Map<string, OptionMeta>()

export function listToolOption(name: string, toMeta: OptionMeta): void {
  allowToolOption(name)
  listedOptions.set(name, toMeta)
}

/**
 * Makes a tool for a provider or a transform to offer. It takes what `registry.tool` takes.
 *
 * @example
 * const add = defineTool('add', { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => a + b)
 */
export function defineTool<Input extends Schema | undefined = undefined, Output extends Schema | undefined = undefined>(
  name: string,
  given: ToolOptions<Input, Output>,
  handler: Handler<ArgumentsOf<Input>, unknown, ReturnOf<Output>>,
): Item<'tool'> {
  const where = checkDeclaration('tool', name, given, handler, knownOptions)
  checkToolName(name)
  checkOptions(`${where}: annotations`, given.annotations, ANNOTATIONS)
  const options = { ...given } as ToolOptions
  for (const [option, toMeta] of listedOptions) {
    const value = (options as Fields)[option]
    if (value !== undefined) options._meta = { ...options._meta, ...toMeta(value, where) }
  }
  const input = compileInput(options.input, where)
  if (input.union) options._meta = { ...options._meta, [INPUT_UNION]: input.union }
  const declared: Arguments = {
    names: () => fieldsOf(input.json).map(({ name }) => name),
    find: (name) => fieldAt(input.json, name),
  }
  const sources = sourcesOf(options.complete, declared, where)
  const acceptor = sources.size > 0 ? acceptorFor(input, declared, sources) : undefined
  if (acceptor) options._meta = { ...options._meta, [COMPLETES]: [...sources.keys()] }
  const output = options.output && compileOutput(options.output, where)
  naming(where, () => mirroredParams(input.json))
  const extensionOptions = Object.keys(options).filter((key) => !(key in OWN_OPTIONS) && (options as Fields)[key])

  function call(args: Fields, ex: ScopedExchange): unknown {
    for (const option of extensionOptions) requireExtensionFor(option, ex, where)
    const arounds = aroundToolsOf(ex)
    if (arounds.length === 0) return ex.callHandler(handler, args, options.timeoutMs)
    return nest(
      arounds,
      // A hook that guards more than the call, as a task's does, must ask for the scopes of the tool's mounts too.
      { name, options: ex.neededScopes ? { ...options, scopes: ex.neededScopes } : options },
      (hook, tool, next) => hook.around(tool, hook.ex, () => next(tool)),
      (): unknown => ex.callHandler(handler, args, options.timeoutMs),
    )
  }

  return {
    entry: { name, ...describedBy(options, where), inputSchema: input.json, outputSchema: output?.json },
    visible: options.visible,
    scopes: options.scopes,
    statelessAnswers: options.statelessAnswers,
    complete: completerFor(declared, sources),
    resolveArguments: acceptor?.resolve,
    run: (args, ex) =>
      andThen(acceptor ? acceptor.accept(args, ex) : input.validate(args), (valid) => {
        if (valid.problem === undefined) {
          return andThen(adopt(call(valid.value as Fields, scoped(ex))), (value) => toResult(value, output, where))
        }
        const message = `Invalid arguments for ${where}: ${valid.problem}`
        throw findRevision(ex.revision)?.argumentErrorsAreResults ? new ToolError(message) : invalidParams(message)
      }),
  }
}

function requireExtensionFor(option: string, inner: ScopedExchange, where: string): void {
  for (let ex: ScopedExchange | undefined = inner; ex; ex = ex.outer) if (ex.scope.hooks.toolOptions.has(option)) return
  throw new TypeError(`${where} has the option "${option}". Add its extension with registry.extension() to serve it.`)
}

/** The `aroundTool` hooks of the tool's registry and of those that it is mounted in, outermost first, each with its exchange. */
function aroundToolsOf(inner: ScopedExchange): { around: AroundTool; ex: ScopedExchange; sharedAs: unknown }[] {
  const found: ReturnType<typeof aroundToolsOf> = []
  for (let ex: ScopedExchange | undefined = inner; ex; ex = ex.outer) {
    if (ex.scope.hooks.aroundTools.length === 0) continue
    const own = ex
    // A shared extension runs once, as if the tool's own registry had it.
    const hooks = own.scope.hooks.aroundTools.filter(
      ({ sharedAs }) => !sharedAs || !found.some((hook) => hook.sharedAs === sharedAs),
    )
    found.unshift(...hooks.map((hook) => ({ ...hook, ex: hook.sharedAs ? inner : own })))
  }
  return found
}

function toResult(value: unknown, output: Compiled | undefined, where: string): Awaitable<CallToolResult> {
  const whole: Partial<CallToolResult> | undefined = isMarked(value, 'result') ? value.value : undefined
  if (!output || whole?.isError) return whole ? withText(whole) : { content: partsOf(value).map(toBlock) }
  return andThen(validOutput(output, whole ? whole.structuredContent : value, where), (structuredContent) =>
    withText({ ...whole, structuredContent }),
  )
}

/** Clients that know nothing of structured content read its JSON from a text block. */
function withText(result: Partial<CallToolResult>): CallToolResult {
  const { structuredContent: value, content = value === undefined ? [] : [{ type: 'text', text: asText(value) }] } =
    result
  return { ...result, content }
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : toJsonText(value)
}

/** A value that breaks its own schema is the author's mistake, so the caller is told nothing of it. */
export function validOutput(output: Compiled, value: unknown, where: string): Awaitable<unknown> {
  return andThen(output.validate(value), (checked) => {
    if (checked.problem === undefined) return checked.value
    throw new TypeError(`${where} gave a value that breaks its schema: ${checked.problem}`)
  })
}
