// What each schema library's converter must be told, so that its JSON Schema says what its validation does.
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { BIGINT, type JsonSchema, type Path, PREPROCESSED } from '../json-schema.ts'
import type { Issue } from '../problem.ts'

export type Side = 'input' | 'output'

/** Left by a converter where a type has no JSON form, so that the error can name the field. */
export const NO_JSON_FORM = 'x-no-json-form'

const BIG_INTEGER: JsonSchema = { type: 'integer', [BIGINT]: true }

/** What a converter notices on its way through a schema. */
export interface Notes {
  /** It has a function of the author's, which may return a promise. */
  mayAwait: boolean
  /** The zod schemas that describe the whole value. The one that was declared may be hidden behind a wrapper. */
  roots: Zod[]
}

interface Zod extends StandardSchemaV1 {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: Issue[] } }>
  _zod: { def: { type?: string; check?: string; coerce?: boolean; pattern?: RegExp; in?: Zod; checks?: Zod[] } }
}
type ZodSite = { zodSchema: Zod; jsonSchema: JsonSchema; path: Path }
type ArkSite = { code: string; domain?: string }
type Valibot = { type: string; requirement?: unknown }
type ValibotSite = { valibotSchema: Valibot; valibotAction: Valibot; jsonSchema: JsonSchema; errors?: string[] }

/** Valibot's actions whose result may have another type than their input. */
const RETYPES = /^((raw_)?transform|(find|map|reduce)_items?|(parse|stringify)_\w+|to_(boolean|date|number|string))$/

/** By vendor, the `libraryOptions` of a conversion. Refinements are passed over, since only validation can apply them. */
export const CONVERTERS: Record<string, (side: Side, notes: Notes) => Record<string, unknown>> = {
  zod: (side, notes) => ({
    unrepresentable({ zodSchema }: ZodSite): JsonSchema | 'any' {
      const { type, coerce } = zodSchema._zod.def
      if (type === 'date' && coerce && side === 'input') return { type: 'string', format: 'date-time' }
      if (type === 'bigint') return BIG_INTEGER
      // Zod cannot write a default that holds a bigint. It still applies.
      return type === 'catch' || type === 'default' || type === 'prefault' ? 'any' : { [NO_JSON_FORM]: type }
    },
    override({ zodSchema, jsonSchema, path }: ZodSite): void {
      if (path.length === 0) notes.roots.push(zodSchema)
      const { def } = zodSchema._zod
      const checks = [def, ...(def.checks ?? []).map((check) => check._zod.def)]
      notes.mayAwait ||=
        def.type === 'pipe' || def.type === 'transform' || checks.some(({ check }) => check === 'custom')
      if (def.in?._zod.def.type === 'transform') jsonSchema[PREPROCESSED] = true
      if (!checks.some(({ pattern }) => needsFlags(pattern))) return
      // Several patterns are listed under `allOf`.
      delete jsonSchema.pattern
      delete jsonSchema.allOf
    },
  }),
  arktype: () => {
    const mark = ({ code, domain }: ArkSite): JsonSchema =>
      domain === 'bigint' ? { ...BIG_INTEGER } : { [NO_JSON_FORM]: domain ?? code }
    return { fallback: { date: mark, domain: mark, proto: mark } }
  },
  valibot: (side) => ({
    overrideAction({ valibotAction: { type, requirement }, jsonSchema }: ValibotSite): JsonSchema {
      if (side === 'output' && type === 'to_bigint') return { ...BIG_INTEGER }
      if (side === 'output' && RETYPES.test(type)) return { [NO_JSON_FORM]: type }
      if (type === 'regex' && needsFlags(requirement)) delete jsonSchema.pattern
      return jsonSchema
    },
    overrideSchema({ valibotSchema: { type }, jsonSchema, errors }: ValibotSite): JsonSchema | undefined {
      if (type === 'bigint') return { ...jsonSchema, ...BIG_INTEGER }
      // It objects to a record whose keys are a list of strings, yet converts it correctly.
      return errors && (type === 'record' ? jsonSchema : { [NO_JSON_FORM]: type })
    },
  }),
}

/**
 * The function that validates. Zod's own first tries without awaiting, and drops any promise that it meets. An async
 * refinement would then run twice, and if it rejected, the unhandled rejection would end the process.
 */
export function checkOf(
  standard: StandardSchemaV1.Props,
  { mayAwait, roots }: Notes,
): StandardSchemaV1.Props['validate'] {
  const zod = mayAwait && roots.find((root) => root['~standard'].validate === standard.validate)
  if (!zod) return (value) => standard.validate(value)
  return (value) =>
    zod.safeParseAsync(value).then(({ data, error }) => (error ? { issues: error.issues } : { value: data }))
}

/** A listed pattern has no flags. Without these it would refuse text that the schema accepts. */
function needsFlags(pattern: unknown): boolean {
  return pattern instanceof RegExp && /[imsv]/.test(pattern.flags)
}
