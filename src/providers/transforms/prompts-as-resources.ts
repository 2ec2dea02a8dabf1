import {
  type ContentBlock,
  type GetPromptResult,
  type Item,
  type Prompt,
  type Provider,
  perList,
  type ResourceContents,
  type Transform,
} from '../../index.ts'
import { type Additions, checkTransformOptions, type TransformOptions, withAdditions } from './additions.ts'
import { blocksOf } from './prompt-blocks.ts'

const WHERE = 'promptsAsResources()'
/** The name is in the path because clients put a host in lower case. */
const BASE = 'prompt://prompts/'

/**
 * Offers each prompt as the template `prompt://prompts/name{?arguments}`, for hosts that have resources but no prompts.
 *
 * @example
 * registry.transform(promptsAsResources({ when: (ex) => ex.query.get('prompts') === 'resource' }))
 */
export function promptsAsResources(options: TransformOptions = {}): Transform {
  checkTransformOptions(WHERE, options)
  return (provider, direct) => ({
    ...withAdditions(WHERE, options, provider, resourcesOf(direct)),
    watch(changed) {
      const stop = provider.watch?.(async (change) => {
        const isOfPrompts = 'kind' in change && change.kind === 'prompt'
        const echo = isOfPrompts
          ? changed({ ...change, kind: 'resource', added: undefined, removed: undefined })
          : undefined
        await Promise.all([changed(change), echo])
      })
      return () => stop?.()
    },
  })
}

function resourcesOf(direct: Provider): Additions {
  const templatesOf = perList((prompts: readonly Item[]) => prompts.map(templateOf))
  // Many hosts show no templates, so a prompt that needs no argument is a plain resource too.
  const plainResourcesOf = perList((prompts: readonly Item[]) =>
    prompts
      .filter((prompt) => !argumentsOf(prompt).some(({ required }) => required))
      .map((prompt) => resourceOf(prompt, uriOf(prompt))),
  )

  return {
    capability: 'resources',
    owns: (_kind, key) => key.startsWith(BASE),
    list: async (kind, ex) => (kind === 'template' ? templatesOf : plainResourcesOf)(await direct.list('prompt', ex)),
    async find(kind, key, ex) {
      const [encoded] = key.slice(BASE.length).split(kind === 'template' ? '{' : '?', 1)
      const prompt = await direct.find('prompt', decode(encoded as string), ex)
      if (!prompt) return undefined
      if (kind === 'resource') return resourceOf(prompt, key)
      return key === templateTextOf(prompt) ? templateOf(prompt) : undefined
    },
  }
}

function argumentsOf(prompt: Item): NonNullable<Prompt['arguments']> {
  return (prompt.entry as Prompt).arguments ?? []
}

function uriOf(prompt: Item): string {
  return BASE + encode(prompt.entry.name, /[!'()*]/g)
}

function templateTextOf(prompt: Item): string {
  const variables = argumentsOf(prompt).map(({ name }) => encode(name, /[!'()*.~-]/g))
  return uriOf(prompt) + (variables.length > 0 ? `{?${variables.join(',')}}` : '')
}

function templateOf(prompt: Item): Item {
  const { entry, ...rest } = resourceOf(prompt, uriOf(prompt))
  const { uri: _uri, ...described } = entry
  return { ...rest, entry: { ...described, uriTemplate: templateTextOf(prompt) } }
}

function resourceOf(prompt: Item, uri: string): Item<'resource'> {
  const { arguments: _arguments, ...described } = prompt.entry as Prompt
  const { visible, scopes, statelessAnswers, complete } = prompt
  return {
    entry: { ...described, uri },
    visible,
    scopes,
    statelessAnswers,
    async run(_args, ex) {
      const query = uri.includes('?') ? uri.slice(uri.indexOf('?')) : ''
      const messages = (await prompt.run(Object.fromEntries(parseQuery(query)), ex)) as GetPromptResult
      return { contents: blocksOf(messages).map((block) => toContents(block, uri)) }
    },
    complete:
      complete &&
      (({ argument, context }, ex) => {
        const filled = Object.entries(context.arguments).map(([name, value]) => [decode(name), value])
        const named = { name: decode(argument.name), value: argument.value }
        return complete({ argument: named, context: { arguments: Object.fromEntries(filled) } }, ex)
      }),
  }
}

function toContents(block: ContentBlock, uri: string): ResourceContents {
  if (block.type === 'text') return { uri, mimeType: 'text/plain', text: block.text }
  if (block.type === 'resource') return block.resource
  if (block.type === 'resource_link') return { uri, mimeType: 'text/uri-list', text: block.uri }
  return { uri, mimeType: block.mimeType, blob: block.data }
}

/** Percent-encodes text, and in it also the characters that `more` matches, which RFC 6570 does not allow there. */
function encode(text: string, more: RegExp): string {
  return encodeURIComponent(text).replace(more, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
}

/** As in every template, a `+` is a plus. */
function parseQuery(query: string): URLSearchParams {
  return new URLSearchParams(query.replaceAll('+', '%2B'))
}

/** Text with a bad escape stays as it is, and so names nothing. */
function decode(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
