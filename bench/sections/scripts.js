// The exchanges that wrk cannot play. Each script gives a step to repeat, which checks all that comes back.
import { setTimeout } from 'node:timers/promises'
import { CONFIG_URI } from '../servers/catalog.js'
import { check } from './operations.js'

const LISTENERS = 32

function request(caller, operation) {
  const prepared = caller.prepare(operation)
  let reports = 0
  let answers = 0
  caller.onNotification = (text) => {
    if (text.includes('"notifications/progress"')) reports++
  }
  return {
    async step() {
      check(await caller.send(prepared), operation)
      if (operation.progress && reports < ++answers) throw new Error('A call was answered without its progress.')
    },
  }
}

async function confirm(caller, operation, server, era) {
  // fastmcp asks on the session's own stream. Some servers send that stream's headers only with its first event.
  if (server.url && era === 'legacy') await Promise.race([caller.openStream(), setTimeout(100)])
  const prepared = caller.prepare(operation)
  let answers = 0
  return {
    async step() {
      check(await caller.converse(prepared), operation)
      if (caller.asked < ++answers) throw new Error('A call was answered without its question.')
    },
  }
}

function handshake(caller) {
  return { step: async () => caller.endSession(await caller.handshake()) }
}

/** Updates to 32 streams over HTTP or the one on stdio. The rate counts deliveries. */
async function notify(caller, operation, server) {
  const listeners = server.url ? LISTENERS : 1
  for (let opened = 0; opened < listeners; opened++) await caller.listen(CONFIG_URI)
  const prepared = caller.prepare(operation)
  const undelivered = []
  let deliveries = 0
  caller.onNotification = (text) => {
    if (text.includes(CONFIG_URI) && ++deliveries % listeners === 0) undelivered.shift()?.()
  }
  return {
    inFlight: 32 / listeners,
    counts: listeners,
    async step() {
      const delivered = new Promise((resolve) => undelivered.push(resolve))
      check(await caller.send(prepared), operation)
      await delivered
    },
  }
}

export const SCRIPTS = { request, confirm, handshake, notify }
