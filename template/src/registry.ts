import { choices, Registry, ToolError } from 'pipit-mcp'
import { z } from 'zod'

/** Any list will do, as will a function that loads one. Try typing "york new" or "lisbn" in the console. */
const timeZones = choices(Intl.supportedValuesOf('timeZone'), { match: 'fuzzy' })

function timeIn(timeZone: string): string {
  try {
    return new Date().toLocaleString('en-GB', { timeZone, dateStyle: 'full', timeStyle: 'short' })
  } catch {
    // The caller may read a ToolError. Any other exception reaches them only as an id.
    throw new ToolError(`There is no time zone "${timeZone}". Give one such as Europe/Lisbon.`)
  }
}

export default new Registry('PROJECT_NAME', '0.1.0')
  .tool(
    'current_time',
    {
      description: 'Tells the date and time in a time zone.',
      input: z.object({ timeZone: z.string() }),
      complete: { timeZone: timeZones },
      annotations: { readOnlyHint: true },
    },
    ({ timeZone }) => timeIn(timeZone),
  )
  .prompt(
    'plan_call',
    {
      description: 'Finds a good time to call somebody.',
      input: z.object({ timeZone: z.string().describe('Where they are') }),
      complete: { timeZone: timeZones },
    },
    ({ timeZone }) => `It is ${timeIn(timeZone)} in ${timeZone}. When is a good time to call somebody there?`,
  )
