// What `npm start` runs: serves the travel desk, and shows its completion.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import registry from './registry.js'

// A reader may leave early, as `head` does.
process.stdout.on('error', (error) => {
  if (error.code !== 'EPIPE') throw error
})

const GUIDE = 'docs://guides/{+path}'
const server = await serve(registry, { port: 0, console: true })

if (process.stdin.isTTY && process.stderr.isTTY) {
  console.log(`The travel desk is open. Try it here, or in the web console: ${server.consoleUrl}`)
  await pipit('prompt', server.url, 'plan_trip')
  await pipit('read', server.url, GUIDE)
  console.log(`\nThe console stays open until you press Ctrl-C: ${server.consoleUrl}`)
} else {
  await scriptedRun()
  await server.close()
}

/** Runs the `pipit` command, which asks for missing arguments with live completion. */
async function pipit(...args) {
  const command = fileURLToPath(new URL('dist/cli.js', import.meta.resolve('pipit-mcp/package.json')))
  const [code] = await once(spawn(process.execPath, [command, ...args], { stdio: 'inherit' }), 'exit')
  const wasInterrupted = code === 130
  if (wasInterrupted) process.exit()
}

async function scriptedRun() {
  const client = new Client(server.url)
  const trip = { type: 'ref/prompt', name: 'plan_trip' }
  const guide = { type: 'ref/resource', uri: GUIDE }

  async function type(ref, name, value, filled = {}) {
    const { values, total } = (await client.complete(ref, { name, value }, { arguments: filled })).completion
    const typed = `${name} "${value}"${filled.country ? ` in ${filled.country}` : ''}`
    const more = total > 4 ? ` and ${(total - 4).toLocaleString('en')} more` : ''
    console.log(`  ${typed.padEnd(30)} → ${values.slice(0, 4).join(', ')}${more}`)
  }

  console.log('The travel desk completes what you type. Run it in a terminal to try it yourself.\n')
  await type(trip, 'country', 'ma')
  await type(trip, 'country', 'br')
  await type(trip, 'city', '', { country: 'Brazil' })
  await type(trip, 'city', 'sao p', { country: 'Brazil' })
  await type(trip, 'city', 'angel', { country: 'US' })
  await type(guide, 'path', 'pa')
  await type(guide, 'path', 'trains around')

  const { messages } = await client.getPrompt('plan_trip', { country: 'Brazil', city: 'São Paulo' })
  console.log(`\n${messages[0].content.text}\n\nCity data: GeoNames (https://www.geonames.org), CC BY 4.0.`)
  await client.close()
}
