import { z } from 'zod'

export const sum = z.object({ a: z.number(), b: z.number() })
export const trip = z.object({ city: z.string() })
export const consent = z.object({ confirm: z.boolean() })
export const language = z.object({ language: z.string() })

/** The catalog's search tools, each with a schema object of its own, as in a real server. */
export const withSchemas = (searches) =>
  searches.map((tool) => ({
    ...tool,
    schema: z.object({ query: z.string().describe('What to look for.'), limit: z.number().optional() }),
  }))
