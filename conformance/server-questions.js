// The fixture's tools and prompt that ask the client something.
import { z } from 'zod'

const titled = (...titles) => titles.map((title, index) => ({ const: `value${index + 1}`, title }))
const OPTIONS = ['option1', 'option2', 'option3']

const DEFAULTS = z.object({
  name: z.string().default('John Doe'),
  age: z.int().default(30),
  score: z.number().default(95.5),
  status: z.enum(['active', 'inactive', 'pending']).default('active'),
  verified: z.boolean().default(true),
})

const ENUMS = {
  type: 'object',
  properties: {
    untitledSingle: { type: 'string', enum: OPTIONS },
    titledSingle: { type: 'string', oneOf: titled('First', 'Second', 'Third') },
    legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['One', 'Two', 'Three'] },
    untitledMulti: { type: 'array', items: { type: 'string', enum: OPTIONS } },
    titledMulti: { type: 'array', items: { anyOf: titled('First', 'Second', 'Third') } },
  },
}

const askFor = (ex, key, field, type = z.string()) =>
  ex.ask(key, { message: `What is the ${field}?`, schema: z.object({ [field]: type }) })
const askCapital = (ex, key) => ex.sample(key, { messages: 'What is the capital of France?', maxTokens: 100 })

const TOOLS = {
  test_elicitation_sep1034_defaults: (ex) => ex.ask('details', { message: 'Check these.', schema: DEFAULTS }),
  test_elicitation_sep1330_enums: (ex) => ex.ask('options', { message: 'Choose.', schema: ENUMS }),
  test_missing_capability: (ex) => askCapital(ex, 'capital'),
  test_streaming_elicitation: (ex) => ex.ask('confirm', { message: 'Go on?' }),
}

const MULTI_ROUND = {
  elicitation: async (ex) => `Hello, ${(await askFor(ex, 'user_name', 'name')).content?.name}!`,
  sampling: async (ex) => (await askCapital(ex, 'capital_question')).text,
  list_roots: async (ex) => (await ex.roots('client_roots')).roots,
  request_state: async (ex) => `state-ok: ${(await askFor(ex, 'confirm', 'ok', z.boolean())).action}`,
  tampered_state: (ex) => askFor(ex, 'confirm', 'ok', z.boolean()),
  multiple_inputs: (ex) =>
    Promise.all([askFor(ex, 'user_name', 'name'), askCapital(ex, 'greeting'), ex.roots('client_roots')]),
  multi_round: async (ex) => [await askFor(ex, 'step1', 'name'), await askFor(ex, 'step2', 'color')],
  capabilities: (ex) =>
    Promise.all([
      ex.ask('confirm', { message: 'Go on?', fallback: { action: 'decline' } }),
      ex.sample('capital', { messages: 'What is the capital of France?', fallback: 'Unknown.' }),
      ex.roots('client_roots', { fallback: { roots: [] } }),
    ]),
}

export function addQuestions(registry) {
  const description = 'Asks the client something.'
  for (const [name, run] of Object.entries(TOOLS)) registry.tool(name, { description }, (_, ex) => run(ex))
  for (const [suffix, run] of Object.entries(MULTI_ROUND)) {
    // The suite answers this one's question without the state that came with it.
    const statelessAnswers = suffix === 'elicitation'
    registry.tool(`test_input_required_result_${suffix}`, { description, statelessAnswers }, (_, ex) => run(ex))
  }
  registry
    .tool('test_sampling', { description, input: z.object({ prompt: z.string() }) }, async ({ prompt }, ex) => {
      const { text } = await ex.sample('reply', { messages: prompt, maxTokens: 100 })
      return `LLM response: ${text}`
    })
    .tool('test_elicitation', { description, input: z.object({ message: z.string() }) }, ({ message }, ex) =>
      ex.ask('account', { message, schema: z.object({ username: z.string(), email: z.string() }) }),
    )
    .prompt('test_input_required_result_prompt', { description }, async (_, ex) => {
      const { content } = await askFor(ex, 'user_context', 'context')
      return `Context: ${content?.context}`
    })
}
