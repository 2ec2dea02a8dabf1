import { once } from 'node:events'
import { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { Registry } from 'pipit-mcp'
import { serveStdio } from 'pipit-mcp/node'

setInterval(() => undefined, 1000)

const registry = new Registry('noisy', '1', { limits: { messageBytes: 100_000 } })
  .use(async (_request, _ex, next) => {
    await sleep(1)
    return next()
  })
  .tool('noisy', { scopes: ['write'] }, (_, ex) => {
    console.log('from console.log')
    process.stdout.write('from stdout.write\n')
    return ex.principal.subject
  })
  .tool('piping', {}, async () => {
    const lines = Readable.from(Array(100).fill('x'.repeat(100_000)))
    lines.pipe(process.stdout)
    await once(lines, 'end')
    return 'piped'
  })
  .tool('large', {}, () => {
    console.error('ran')
    return 'x'.repeat(90_000)
  })
  .tool('slow', {}, () => sleep(100, 'slow'))
  .tool('stuck', {}, () => new Promise(() => undefined))
  .tool('ask', {}, (_, ex) => ex.ask('go', { message: 'Go?' }))

serveStdio(registry, {
  principal: { subject: 'local', scopes: ['write'] },
  drainMs: 1500,
  onClose: () => console.error('closed'),
})
