// The client against servers that behave otherwise than ours.
import { openTask, taskClient } from 'pipit-mcp/tasks'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LEGACY, MODERN, mockServer, text } from '../client/mock-server.ts'

const task = { taskId: 'jöb 1', status: 'working', createdAt: '', lastUpdatedAt: '', ttlMs: null, pollIntervalMs: 1 }
const started = () => ({ ...task, resultType: 'task' })
const extensions = [taskClient()]
const params = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } }
const asking = { status: 'input_required', inputRequests: { sure: { method: 'elicitation/create', params } } }

test('a question that is still shown after its answer is put only once', async () => {
  const states = [asking, asking, asking, { status: 'completed', result: text('Done.') }]
  const mock = await mockServer(MODERN, { 'tools/call': started, 'tasks/get': () => ({ ...task, ...states.shift() }) })
  const onAsk = vi.fn(() => ({ action: 'decline' }))
  expect(await mock.client({ extensions }).callTool('job', {}, { onAsk })).toEqual(text('Done.'))
  expect(onAsk).toHaveBeenCalledOnce()
  const [update, ...more] = mock.all('tasks/update')
  expect([update.params.inputResponses, more]).toEqual([{ sure: { action: 'decline' } }, []])
  expect(update.headers['mcp-name']).toBe(`=?base64?${Buffer.from(task.taskId).toString('base64')}?=`)
})

test("an answer goes out without waiting for the next poll, and the person's time is not counted", async () => {
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => void vi.useRealTimers())
  const states = [asking, { status: 'completed', result: text('Done.') }]
  const get = () => ({ ...task, pollIntervalMs: 3_600_000, ...states.shift() })
  const mock = await mockServer(MODERN, { 'tools/call': started, 'tasks/get': get })
  const onAsk = async () => {
    vi.advanceTimersByTime(3_600_000)
    return { action: 'decline' }
  }
  const options = { onAsk, totalTimeoutMs: 60_000 }
  expect(await mock.client({ extensions }).callTool('job', {}, options)).toEqual(text('Done.'))
})

test('a server that stays out of reach ends the call, which is not sent again', async () => {
  const mock = await mockServer(MODERN, { 'tools/call': started, 'tasks/get': ({ plain }) => plain(503) })
  await expect(mock.client({ extensions }).callTool('job', {}, { timeoutMs: 500 })).rejects.toMatchObject({
    status: 503,
  })
  expect(mock.all('tasks/get').length).toBeGreaterThan(1)
  expect(mock.all('tools/call')).toHaveLength(1)
})

test.each([{ status: 'completed' }, { status: 'failed' }, { status: 'paused' }])(
  '%j is no valid end',
  async (state) => {
    const mock = await mockServer(MODERN, { 'tools/call': started, 'tasks/get': () => ({ ...task, ...state }) })
    await expect(mock.client({ extensions }).callTool('job')).rejects.toMatchObject({ code: 'invalid-response' })
  },
)

test('only a tool call can become a task', async () => {
  const mock = await mockServer(MODERN, { 'prompts/get': started })
  await expect(mock.client({ extensions }).getPrompt('job')).rejects.toMatchObject({ code: 'invalid-response' })
})

test('a legacy server is not told of the extension', async () => {
  const mock = await mockServer(LEGACY)
  await mock.client({ extensions }).initialize()
  expect(mock.all('initialize')[0].params.capabilities).toEqual({})
})

test('a handle on a client without the extension names it, and sends nothing', async () => {
  const mock = await mockServer(MODERN)
  const handle = openTask(mock.client(), task.taskId)
  for (const use of [handle.get, handle.result, handle.cancel, () => handle.answer({})]) {
    await expect(use()).rejects.toThrow("needs taskClient(). Add it to the client's extensions option.")
  }
  expect(mock.all()).toEqual([])
})
