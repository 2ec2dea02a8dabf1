// Callers of a gateway come and go. Each answers a question, and some lose their process. Nothing may be left of them.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'
import { CAP_MIB, eventually, inParallel, measure, textOf, withBystander } from './target.js'

const SERVER = fileURLToPath(new URL('proxy-server.js', import.meta.url))
const ANSWER = { action: 'accept', content: { word: 'yes' } }

async function visit(url, number) {
  const protocolVersion = number % 2 ? '2026-07-28' : '2025-11-25'
  const client = new Client(url, { token: `caller-${number}`, protocolVersion, onAsk: () => ANSWER })
  assert.equal(textOf(await client.callTool('up_ask', { about: 'Sure?' })), 'yes')
  if (number % 10 === 0) await assert.rejects(client.callTool('up_die'), /ended the connection/)
  await client.close()
}

export async function proxies({ callers }) {
  const flags = ['--expose-gc', `--max-old-space-size=${CAP_MIB.heap}`]
  const child = spawn(process.execPath, [...flags, SERVER], { stdio: ['pipe', 'pipe', 'inherit'] })
  const [url] = await once(createInterface(child.stdout), 'line')
  const client = new Client(url, { token: 'observer' })
  const processes = async () => Number(textOf(await client.callTool('processes')))
  let [number, most] = [0, 0]
  async function comeAndGo() {
    const figures = []
    for (const share of [0.2, 0.8]) {
      await inParallel(callers * share, 4, async () => {
        await visit(url, number++)
        most = Math.max(most, await processes())
      })
      await eventually(async () => assert.equal(await processes(), 0))
      figures.push(await measure(client))
    }
    const heaps = figures.map(({ heapMiB }) => heapMiB)
    assert.ok(heaps[1] - heaps[0] < 4, `The heap went on growing: ${heaps.join(', ')} MiB.`)
    return {
      callers,
      'most processes at once, with a cap of 20': most,
      'heap after a fifth, and at the end, MiB': heaps,
      'peak resident, MiB': figures[1].peakMiB,
    }
  }
  try {
    return await withBystander(url, comeAndGo, { token: 'bystander' })
  } finally {
    await client.close()
    child.kill()
  }
}
