import { crossesSegments } from './steps.ts'
import { upperEscapes } from './syntax.ts'
import type { UriTemplate, Variables } from './template.ts'

interface Route<T> {
  template: UriTemplate
  value: T
  /** How many characters of a URI the template fixes. */
  fixed: number
  /** How many of its variables can reach past a slash. */
  loose: number
  order: number
}

/** A trie over the templates' literal characters. A variable is an edge that skips text. */
interface Node<T> {
  edges: Map<number, Node<T>>
  routes: Route<T>[]
}

const SKIP_IN_SEGMENT = -1
const SKIP_ANYTHING = -2

/** Finds the template for a URI without trying them all. */
export class TemplateRouter<T> {
  readonly #root: Node<T> = { edges: new Map(), routes: [] }
  readonly #routes = new Map<string, Route<T>>()
  #added = 0
  /** Whether the trie may spell out an escape. Until it does, a URI need not be searched for any. */
  #hasEscapes = false

  /** Adds a template, in place of any with the same text. */
  add(template: UriTemplate, value: T): void {
    this.remove(template.text)
    this.#hasEscapes ||= template.text.includes('%')
    const route = { template, value, fixed: 0, loose: 0, order: this.#added++ }
    for (const step of template.steps) {
      if (step.text !== undefined) route.fixed += step.text.length
      else if (crossesSegments(step)) route.loose++
    }
    let node = this.#root
    for (const key of keysOf(template)) {
      const next = node.edges.get(key) ?? { edges: new Map(), routes: [] }
      node.edges.set(key, next)
      node = next
    }
    node.routes.push(route)
    this.#routes.set(template.text, route)
  }

  /** Removes the template with this text, and says whether there was one. */
  remove(text: string): boolean {
    const route = this.#routes.get(text)
    if (!route) return false
    const keys = keysOf(route.template)
    const nodes = [this.#root]
    for (const key of keys) nodes.push(nodes.at(-1)?.edges.get(key) as Node<T>)
    let node = nodes.pop() as Node<T>
    node.routes.splice(node.routes.indexOf(route), 1)
    while (nodes.length && node.routes.length === 0 && node.edges.size === 0) {
      node = nodes.pop() as Node<T>
      node.edges.delete(keys.pop() as number)
    }
    return this.#routes.delete(text)
  }

  /**
   * The best match among the templates that `accept` lets through: the one with the most literal text, then with the
   * fewest variables that cross segments, then the earliest. Throws that template's `URIError`, if it has one.
   */
  match(uri: string, accept: (value: T) => boolean): { value: T; variables: Variables } | undefined {
    const routes = candidates(this.#root, this.#hasEscapes ? upperEscapes(uri) : uri)
    if (routes.length > 1) routes.sort((a, b) => b.fixed - a.fixed || a.loose - b.loose || a.order - b.order)
    for (const { template, value } of routes) {
      const variables = accept(value) && template.match(uri)
      if (variables) return { value, variables }
    }
    return undefined
  }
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
    else if (step.text === step.encoded) keys.push(...Array.from(step.text, (char) => char.charCodeAt(0)))
    else skip(true)
  }
  return keys
}

/** The routes whose literals all occur in `uri`, in order. Every match is among them. */
function candidates<T>(root: Node<T>, uri: string): Route<T>[] {
  const routes: Route<T>[] = []
  // A skip is taken once, from the earliest place: that covers every later one.
  const skipped = new Set<Node<T>>()

  function follow(start: Node<T> | undefined, from: number): void {
    for (let node = start, at = from; node; node = node.edges.get(uri.charCodeAt(at++))) {
      if (at === uri.length) routes.push(...node.routes)
      skip(node.edges.get(SKIP_IN_SEGMENT), at, true)
      skip(node.edges.get(SKIP_ANYTHING), at, false)
    }
  }

  function skip(node: Node<T> | undefined, from: number, inSegment: boolean): void {
    if (!node || skipped.has(node)) return
    skipped.add(node)
    const slash = inSegment ? uri.indexOf('/', from) : -1
    if (slash < 0) routes.push(...node.routes)
    if (node.edges.size === 0) return
    const last = slash < 0 ? uri.length - 1 : slash
    for (let at = from; at <= last; at++) follow(node.edges.get(uri.charCodeAt(at)), at + 1)
  }

  follow(root, 0)
  return routes
}
