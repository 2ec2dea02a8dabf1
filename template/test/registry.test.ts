import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { connect } from 'pipit-mcp/testing'
import registry from '../src/registry.js'

const client = await connect(registry)
after(() => client.close())

test('a time zone is suggested from a few letters', async () => {
  const prompt = { type: 'ref/prompt', name: 'plan_call' } as const
  const { completion } = await client.complete(prompt, { name: 'timeZone', value: 'new york' })
  assert.equal(completion.values[0], 'America/New_York')
})

test('an unknown time zone is an error that the caller can read', async () => {
  const { isError, content } = await client.callTool('current_time', { timeZone: 'Atlantis' })
  assert.equal(isError, true)
  assert.match(String(content[0]?.text), /no time zone "Atlantis"/)
})
