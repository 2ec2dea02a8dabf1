// The floor client serializes, sends and parses, with node:http or a pipe, and checks nothing.
import { spawn } from 'node:child_process'
import { Agent, request } from 'node:http'
import { createInterface } from 'node:readline'
import { CONSENT, REVISIONS } from '../load/caller.js'

function overHttp(url) {
  const { hostname: host, port, pathname: path } = new URL(url)
  const agent = new Agent({ keepAlive: true })
  const options = { host, port, path, agent, method: 'POST', headers: { 'content-type': 'application/json' } }
  return (message) =>
    new Promise((resolve, reject) => {
      const onResponse = (response) => {
        const chunks = []
        response.on('data', (chunk) => chunks.push(chunk))
        response.on('end', () => resolve(JSON.parse(Buffer.concat(chunks)).result))
      }
      request(options, onResponse).on('error', reject).end(JSON.stringify(message))
    })
}

function overStdio({ command, args }) {
  const child = spawn(command, args)
  const waiting = new Map()
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, result } = JSON.parse(line)
    waiting.get(id)(result)
    waiting.delete(id)
  })
  let queued = []
  const flush = () => {
    if (queued.length) child.stdin.write(`${queued.join('\n')}\n`)
    queued = []
  }
  return (message) =>
    new Promise((resolve) => {
      waiting.set(message.id, resolve)
      const count = queued.push(JSON.stringify(message))
      if (count === 1) process.nextTick(flush)
      else if (count === 16) flush()
    })
}

export function connect(target, era) {
  const send = typeof target === 'string' ? overHttp(target) : overStdio(target)
  const _meta = era === 'modern' ? { 'io.modelcontextprotocol/protocolVersion': REVISIONS.modern } : undefined
  let id = 0
  const sender = (method) => async (params) => {
    const result = await send({ jsonrpc: '2.0', id: ++id, method, params: { ...params, _meta } })
    const { inputRequests, requestState } = result
    return inputRequests ? sender(method)({ ...params, requestState, inputResponses: { confirm: CONSENT } }) : result
  }
  const methods = ['tools/call', 'tools/list', 'resources/read', 'prompts/get', 'completion/complete']
  return Object.fromEntries(methods.map((method) => [method, sender(method)]))
}
