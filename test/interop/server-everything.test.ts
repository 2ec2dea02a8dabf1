import { createRequire } from 'node:module'
import { Client } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { afterAll, expect, test } from 'vitest'

const program = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js')
const faults = []
const client = new Client(stdio({ command: process.execPath, args: [program, 'stdio'], stderr: 'ignore' }), {
  onAsk: () => ({ action: 'accept', content: { name: 'Ada' } }),
  onSample: () => ({ role: 'assistant', model: 'canned', content: { type: 'text', text: 'A sampled reply' } }),
  roots: [{ uri: 'file:///project', name: 'project' }],
  onError: (error) => faults.push(error),
})
const said = async (...call) => (await client.callTool(...call)).content.map(({ text }) => text).join('\n')

afterAll(async () => {
  await client.close()
  expect(faults).toEqual([])
})

test('server-everything has its tools listed and called, with output checked', async () => {
  const { tools } = await client.listTools()
  expect(tools.find(({ name }) => name === 'get-structured-content')).toHaveProperty('outputSchema')
  expect(await said('get-sum', { a: 20, b: 22 })).toContain('42')
  const weather = await client.callTool('get-structured-content', { location: 'Chicago' })
  expect(weather.structuredContent).toHaveProperty('temperature')
  expect((await client.callTool('get-tiny-image')).content.map(({ type }) => type)).toContain('image')
})

test('server-everything has every listed resource read, and a prompt filled in', async () => {
  const { resources } = await client.listResources()
  expect(resources.length).toBeGreaterThan(0)
  for (const { uri } of resources) expect((await client.readResource(uri)).contents[0].uri).toBe(uri)
  expect((await client.getPrompt('args-prompt', { city: 'Lima' })).messages[0].content.text).toContain('Lima')
})

test('server-everything completes one argument by another', async () => {
  const ref = { type: 'ref/prompt', name: 'completable-prompt' }
  expect((await client.complete(ref, { name: 'department', value: 'Eng' })).completion.values).toEqual(['Engineering'])
  const names = await client.complete(ref, { name: 'name', value: '' }, { arguments: { department: 'Engineering' } })
  expect(names.completion.values).toContain('Alice')
})

test('server-everything reports progress, and has its questions answered', async () => {
  const steps = []
  const onProgress = ({ progress }) => steps.push(progress)
  await client.callTool('trigger-long-running-operation', { duration: 0.05, steps: 3 }, { onProgress })
  expect(steps).toEqual([1, 2, 3])
  expect(await said('trigger-elicitation-request')).toContain('Ada')
  expect(await said('trigger-sampling-request', { prompt: 'Hello' })).toContain('A sampled reply')
  expect(await said('get-roots-list')).toContain('file:///project')
})

test('server-everything tells of an updated resource', async () => {
  const { uri } = (await client.listResources()).resources[0]
  const updates = client.listen({ resourceSubscriptions: [uri] })
  await updates.ready
  await client.callTool('toggle-subscriber-updates')
  expect((await updates.next()).value).toEqual({ method: 'notifications/resources/updated', params: { uri } })
  await client.callTool('toggle-subscriber-updates')
})
