// Which registries are mounted in which, and the questions that only a walk through all of them can answer.
import type { Principal } from '../../protocol/principal.ts'
import type { Report } from '../errors.ts'
import { checkToolOptions, type OptionChecks, WITHOUT_EXTENSION } from '../extensions/tool-options.ts'
import type { Revocations } from '../sessions/revocations.ts'
import { mayUse } from './access.ts'
import type { Access } from './declarations.ts'

/** What the graph needs to know of one registry. */
interface Member {
  readonly name: string
  readonly hasNamespace: boolean
  /** The checks that the registry's extensions have for the options of tools. */
  readonly optionChecks: OptionChecks
  /** The options of each of its own tools, by the tool's name. */
  readonly toolOptions: ReadonlyMap<string, object>
  readonly report: Report
  /** Its server, once a transport has taken it. */
  server(): { readonly revocations: Revocations } | undefined
}

/** One registry's place among those that it mounts and those that it is mounted in. */
export class MountNode {
  readonly #member: Member
  readonly #inner: MountNode[] = []
  /** Each has the access rules of its mount. */
  readonly #outer: { readonly node: MountNode; readonly access: Access }[] = []

  constructor(member: Member) {
    this.#member = member
  }

  get isMounted(): boolean {
    return this.#outer.length > 0
  }

  /** Throws if `inner` cannot be mounted here. */
  checkMountable(inner: MountNode): void {
    const { name, hasNamespace } = inner.#member
    if (inner.#contains(this)) {
      throw new TypeError(`mount(): the registry "${name}" would end up inside itself, which is a cycle.`)
    }
    if (hasNamespace && !this.#member.hasNamespace) {
      throw new TypeError(
        `mount(): the registry "${name}" keeps tenants apart. Give this one its "namespace" option too.`,
      )
    }
    for (const checks of this.#checksWhereServed()) inner.#checkTools(checks)
  }

  add(inner: MountNode, access: Access): void {
    inner.#outer.push({ node: this, access })
    this.#inner.push(inner)
  }

  /** Throws if the registry's extensions, or those around it where it is served, refuse a new tool's options. */
  checkNewTool(name: string, options: object): void {
    for (const checks of [this.#member.optionChecks, ...this.#checksWhereServed()]) {
      checkToolOptions(name, options, checks)
    }
  }

  /** Throws if any tool, mounted ones included, has an option that needs an extension which is missing or refuses it. */
  checkServable(): void {
    this.#checkTools(WITHOUT_EXTENSION)
  }

  /** Whether this registry, or any that it is mounted in, keeps tenants apart. */
  hasTenants(): boolean {
    return this.#member.hasNamespace || this.#outer.some(({ node }) => node.hasTenants())
  }

  /** Whether the caller can reach this registry: directly, or through mounts whose rules all admit them. */
  passesMounts(principal: Principal | undefined): boolean {
    if (this.#member.server() || !this.isMounted) return true
    return this.#outer.some(
      ({ node, access }) => mayUse(access, { principal, report: node.#member.report }) && node.passesMounts(principal),
    )
  }

  /** Whether any server that offers this registry has revoked the caller's credentials. */
  async isRevoked(principal: Principal): Promise<boolean> {
    const around = this.#outer.map(({ node }) => node.isRevoked(principal))
    return (await Promise.all([this.#member.server()?.revocations.isRevoked(principal), ...around])).includes(true)
  }

  #contains(node: MountNode): boolean {
    return this === node || this.#inner.some((inner) => inner.#contains(node))
  }

  /** Checks the options of this registry's tools and of its mounts', each by the nearest extension that has the option. */
  #checkTools(outer: OptionChecks): void {
    const checks = new Map([...outer, ...this.#member.optionChecks])
    for (const [name, options] of this.#member.toolOptions) checkToolOptions(name, options, checks)
    for (const inner of this.#inner) inner.#checkTools(checks)
  }

  /** What a tool must pass, for each way in which this registry is being served: by itself, or through a mount. */
  #checksWhereServed(): OptionChecks[] {
    const ways = this.#outer.flatMap(({ node }) => node.#checksWhereServed())
    if (this.#member.server()) ways.push(WITHOUT_EXTENSION)
    return ways.map((outer) => new Map([...outer, ...this.#member.optionChecks]))
  }
}
