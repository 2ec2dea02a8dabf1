// The server that the official suite expects, on the public API alone. It prints its URL.
import { setTimeout as sleep } from 'node:timers/promises'
import { audio, embed, image, Registry, ToolError } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { z } from 'zod'
import { addExtensions } from './server-extensions.js'
import { addQuestions } from './server-questions.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=='
const WAV = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA=='

const registry = new Registry('pipit-conformance', '1.0.0')
  .tool('test_simple_text', { description: 'Returns text.' }, () => 'This is a simple text response for testing.')
  .tool('test_image_content', { description: 'Returns an image.' }, () => image(PNG, 'image/png'))
  .tool('test_audio_content', { description: 'Returns a sound.' }, () => audio(WAV, 'audio/wav'))
  .tool('test_embedded_resource', { description: 'Embeds a resource.' }, () => embed('test://embedded', 'Embedded.'))
  .tool('test_multiple_content_types', { description: 'Returns three kinds of content.' }, () => [
    'Three kinds:',
    image(PNG, 'image/png'),
    embed('test://mixed', { test: 'data' }),
  ])
  .tool('test_error_handling', { description: 'Always fails.' }, () => {
    throw new ToolError('This tool fails on purpose.')
  })
  .tool('test_tool_with_progress', { description: 'Reports progress.' }, async (_, ex) => {
    for (const done of [0, 50, 100]) {
      ex.progress(done, 100)
      await sleep(50)
    }
    return 'Done.'
  })
  .tool('test_tool_with_logging', { description: 'Logs three times.' }, async (_, ex) => {
    for (const stage of ['started', 'working', 'done']) {
      ex.log('info', stage)
      await sleep(50)
    }
    return 'Done.'
  })
  .tool('test_logging_tool', { description: 'Logs once.' }, (_, ex) => {
    ex.log('info', 'Logged.')
    return 'Done.'
  })
  .tool('test_reconnection', { description: 'Drops its connection mid-call.' }, async (_, ex) => {
    ex.disconnect()
    await sleep(100)
    return 'Resumed.'
  })
  .tool('test_trigger_tool_change', { description: 'Announces new tools.' }, (_, ex) => ex.notify.toolsListChanged())
  .tool('test_trigger_prompt_change', { description: 'Announces new prompts.' }, (_, ex) =>
    ex.notify.promptsListChanged(),
  )
  .tool(
    'regional_query',
    {
      description: 'Has an argument that is repeated in a header.',
      input: z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
    },
    ({ region }) => region,
  )
  .tool(
    'json_schema_2020_12_tool',
    {
      description: 'Has a schema with 2020-12 keywords.',
      input: {
        $schema: 'https://json-schema.org/draft/2020-12/schema',
        type: 'object',
        $defs: {
          address: {
            $anchor: 'addressDef',
            type: 'object',
            properties: { street: { type: 'string' }, city: { type: 'string' } },
          },
        },
        properties: {
          name: { type: 'string' },
          address: { $ref: '#/$defs/address' },
          contactMethod: { type: 'string', enum: ['phone', 'email'] },
          phone: { type: 'string' },
          email: { type: 'string' },
        },
        allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
        if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
        // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
        then: { required: ['phone'] },
        else: { required: ['email'] },
        additionalProperties: false,
      },
    },
    (args) => args,
  )
  .prompt('test_simple_prompt', { description: 'Has no arguments.' }, () => 'This is a simple prompt for testing.')
  .prompt(
    'test_prompt_with_arguments',
    {
      description: 'Echoes two arguments.',
      input: z.object({ arg1: z.string(), arg2: z.string() }),
      complete: { arg1: ['paris', 'park', 'party', 'test'] },
    },
    ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
  )
  .prompt(
    'test_prompt_with_embedded_resource',
    { description: 'Embeds a resource.', input: z.object({ resourceUri: z.string() }) },
    ({ resourceUri }) => [embed(resourceUri, 'Embedded.'), 'Please read the resource above.'],
  )
  .prompt('test_prompt_with_image', { description: 'Shows an image.' }, () => [image(PNG, 'image/png'), 'Describe it.'])
  .resource('test://static-text', { description: 'Text.' }, () => 'This is the content of the static text resource.')
  .resource('test://static-binary', { description: 'Bytes.', mimeType: 'image/png' }, () => Buffer.from(PNG, 'base64'))
  .resource('test://watched-resource', { description: 'Something to subscribe to.' }, () => 'Watched.')
  .resource('test://template/{id}/data', { description: 'Data by id.' }, ({ id }) => ({ id }))

addQuestions(registry)
await addExtensions(registry)

console.log((await serve(registry, { port: 0 })).url)
