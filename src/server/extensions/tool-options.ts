// Checks the options that extensions add to tools. A tool and its extension may be declared in either order.
import type { Fields } from '../../protocol/types.ts'
import type { OptionCheck } from '../hooks.ts'

/** Checks by the name of their option. */
export type OptionChecks = Iterable<[string, OptionCheck]>

/** For each option that clients see in a list, the check that refuses it where no extension has a check of its own. */
export const WITHOUT_EXTENSION: Map<string, OptionCheck> = new Map()

export function requireExtension(option: string, madeBy = ''): void {
  WITHOUT_EXTENSION.set(option, (_value, where) => {
    throw new TypeError(
      `${where} has the option "${option}". Add its extension with registry.extension(${madeBy}) before the tool is served.`,
    )
  })
}

export function checkToolOptions(name: string, options: object, checks: OptionChecks): void {
  for (const [option, check] of checks) {
    const value = (options as Fields)[option]
    if (value !== undefined) check(value, `tool "${name}"`)
  }
}
