// The bent server on stdio: node bent-program.js SEED
import { createInterface } from 'node:readline'
import { bentServer, discoveryText, habitsOf, STARTS, writeFramed } from './bent-server.js'

const habits = habitsOf(Number(process.argv[2]))
const take = bentServer(habits)
const send = (text) => writeFramed(habits, process.stdout, `${text}\n`)

process.stdout.write(STARTS[habits.start])
for await (const line of createInterface(process.stdin)) {
  const message = JSON.parse(line)
  if (message.method !== 'server/discover') void take(message, send)
  else if (habits.discovery === 'crash') process.exit(1)
  else if (habits.discovery !== 'silence') send(discoveryText(habits, message.id))
}
