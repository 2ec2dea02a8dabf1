import { normalizeEscapes, normalizeUri } from './normalize.ts'
import { crossesSegments } from './steps.ts'
import type { UriTemplate, Variables } from './template.ts'

interface Route<T> {
  template: UriTemplate
  value: T
  /** How many characters of a URI the template fixes. */
  fixed: number
  /** How many of its variables can reach past a slash. */
  loose: number
  order: number
  /** The literal text that the template starts with, and the text, in lower case, that it ends with. */
  prefix: string
  suffix: string
}

/** A trie over the templates' literal characters, in lower case. A variable is an edge that skips text. */
interface Node<T> {
  edges: Map<number, Node<T>>
  /** Whether any of its edges is, or was, a variable's. Few are, so most characters cost one look-up. */
  hasSkips: boolean
  /** The routes that end here. */
  routes: Route<T>[]
  /** How many routes end here or below. */
  size: number
}

const SKIP_IN_SEGMENT = -1
const SKIP_ANYTHING = -2

/** One look-up may read the URI this many times over, besides a fixed number of characters. */
const MOST_READINGS = 16
const CHARACTERS_FOR_ANY_URI = 1_000_000
const PARENT_SEGMENT = /[/\\]\.\.(?:$|[/\\?#])/

/** Counts the characters that a look-up reads, and throws when they are too many. */
type Spend = (characters: number) => void

/** Finds the template for a URI without trying them all. */
export class TemplateRouter<T> {
  readonly #root: Node<T> = newNode()
  readonly #routes = new Map<string, Route<T>>()
  /** The routes that are not yet in the trie. They go in at the next look-up, so that a server starts sooner. */
  readonly #waiting = new Set<Route<T>>()
  #added = 0

  /** Adds a template, in place of any with the same text. */
  add(template: UriTemplate, value: T): void {
    this.remove(template.text)
    const [first, last] = [template.steps[0], template.steps.at(-1)]
    const prefix = first?.text ?? ''
    const suffix = last?.text !== undefined && last.text === last.encoded ? last.text.toLowerCase() : ''
    const route = { template, value, fixed: 0, loose: 0, order: this.#added++, prefix, suffix }
    for (const step of template.steps) {
      if (step.text !== undefined) route.fixed += step.text.length
      else if (crossesSegments(step)) route.loose++
    }
    this.#waiting.add(route)
    this.#routes.set(template.text, route)
  }

  /** Removes the template with this text, and says whether there was one. */
  remove(text: string): boolean {
    const route = this.#routes.get(text)
    if (!route) return false
    if (this.#waiting.delete(route)) return this.#routes.delete(text)
    const keys = keysOf(route.template)
    const nodes = [this.#root]
    for (const key of keys) nodes.push(nodes.at(-1)?.edges.get(key) as Node<T>)
    for (const below of nodes.slice(1)) below.size--
    let node = nodes.pop() as Node<T>
    node.routes.splice(node.routes.indexOf(route), 1)
    while (nodes.length && node.size === 0) {
      node = nodes.pop() as Node<T>
      node.edges.delete(keys.pop() as number)
    }
    return this.#routes.delete(text)
  }

  /**
   * The best match among the templates that `accept` lets through: the one with the most literal text, then with the
   * fewest variables that cross segments, then the earliest. Throws that template's `URIError`, if it has one,
   * and a `URIError` for a URI that is so long, and resembles so many templates, that finding the best would take long.
   */
  match(uri: string, accept: (value: T) => boolean): { value: T; variables: Variables } | undefined {
    if (this.#waiting.size > 0) this.#insertWaiting()
    let left = CHARACTERS_FOR_ANY_URI + MOST_READINGS * uri.length
    const spend: Spend = (characters) => {
      left -= characters
      if (left < 0)
        throw new URIError(`The URI has ${uri.length} characters and resembles too many templates. Shorten it.`)
    }
    const spelled = normalizeEscapes(uri)
    const found = this.#best(spelled, accept, spend)
    // The normal form comes second, since it changes the case of a variable in the host. It never gets to resolve a `..`.
    if (found || this.#routes.size === 0 || PARENT_SEGMENT.test(spelled)) return found
    const normal = normalizeUri(uri)
    return normal === spelled ? undefined : this.#best(normal, accept, spend)
  }

  #insertWaiting(): void {
    for (const route of this.#waiting) {
      let node = this.#root
      for (const key of keysOf(route.template)) {
        const next = node.edges.get(key) ?? newNode()
        node.edges.set(key, next)
        node.hasSkips ||= key < 0
        node = next
        node.size++
      }
      node.routes.push(route)
    }
    this.#waiting.clear()
  }

  #best(uri: string, accept: (value: T) => boolean, spend: Spend): { value: T; variables: Variables } | undefined {
    const lower = uri.toLowerCase()
    const routes = candidates(this.#root, lower, spend).filter(({ suffix }) => lower.endsWith(suffix))
    const otherCase = ({ prefix }: Route<T>): number => (uri.startsWith(prefix) ? 0 : 1)
    if (routes.length > 1) {
      routes.sort((a, b) => b.fixed - a.fixed || otherCase(a) - otherCase(b) || a.loose - b.loose || a.order - b.order)
    }
    for (const { template, value } of routes) {
      if (!accept(value)) continue
      spend(uri.length)
      const variables = template.match(uri)
      if (variables) return { value, variables }
    }
    return undefined
  }
}

function newNode<T>(): Node<T> {
  return { edges: new Map(), hasSkips: false, routes: [], size: 0 }
}

function keysOf({ steps }: UriTemplate): number[] {
  const keys: number[] = []
  let isLoose = false
  const skip = (crosses: boolean): void => {
    // After one free skip the segment is unknown, so the later ones are free too.
    isLoose ||= crosses
    if ((keys.at(-1) ?? 0) < 0) keys.pop()
    keys.push(isLoose ? SKIP_ANYTHING : SKIP_IN_SEGMENT)
  }
  for (const step of steps) {
    if (step.text === undefined) skip(crossesSegments(step))
    else if (step.text === step.encoded) for (const char of step.text.toLowerCase()) keys.push(char.charCodeAt(0))
    else skip(true)
  }
  return keys
}

/** The routes that `uri` may match, going by their literals. Every match is among them. */
function candidates<T>(root: Node<T>, uri: string, spend: Spend): Route<T>[] {
  const routes: Route<T>[] = []
  // A skip is taken once, from the earliest place: that covers every later one.
  const skipped = new Set<Node<T>>()

  function follow(start: Node<T> | undefined, from: number): void {
    let at = from
    for (let node = start; node; node = node.edges.get(uri.charCodeAt(at++))) {
      if (at === uri.length) routes.push(...node.routes)
      if (!node.hasSkips) continue
      skip(node.edges.get(SKIP_IN_SEGMENT), at, true)
      skip(node.edges.get(SKIP_ANYTHING), at, false)
    }
    spend(at - from)
  }

  function skip(node: Node<T> | undefined, from: number, inSegment: boolean): void {
    if (!node || skipped.has(node)) return
    skipped.add(node)
    // With one route left, matching it costs no more than searching for its literals, and is often not needed.
    if (node.size === 1) return void routes.push(onlyRoute(node))
    const slash = inSegment ? uri.indexOf('/', from) : -1
    if (slash < 0) routes.push(...node.routes)
    if (node.edges.size === 0) return
    const last = slash < 0 ? uri.length - 1 : slash
    spend(last - from)
    for (let at = from; at <= last; at++) follow(node.edges.get(uri.charCodeAt(at)), at + 1)
  }

  follow(root, 0)
  return routes
}

function onlyRoute<T>(start: Node<T>): Route<T> {
  let node = start
  while (node.routes.length === 0) node = node.edges.values().next().value as Node<T>
  return node.routes[0] as Route<T>
}
