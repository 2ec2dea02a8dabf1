import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import desk from '../../examples/travel-desk/registry.js'
import { describeInBrowser } from '../support/browser.ts'
import { findProgram, freePort, lacking } from '../support/databases.ts'
import { scratch } from '../support/installed.ts'
import { call, fill, open, options, press, result, soon, state, switchRevision, textIn } from './page.ts'
import { served, workshop } from './registries.ts'

/** nginx as it comes, with its buffering and HTTP/1.0 upstream, serving `upstream` under `/desk/`. */
async function startNginx(address: string, upstream: string) {
  const folder = await scratch()
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`)
  const site = `server { listen ${address}; location /desk/ { proxy_pass ${upstream}/; proxy_set_header Host $http_host; } }`
  const settings = `daemon off; pid nginx.pid; user ${userInfo().username}; events {}`
  writeFileSync(join(folder, 'nginx.conf'), `${settings} http { access_log off; ${temporary.join(' ')} ${site} }`)
  const nginx = spawn(findProgram('nginx'), ['-p', '.', '-e', 'stderr', '-c', 'nginx.conf'], {
    cwd: folder,
    stdio: 'ignore',
  })
  const exited = once(nginx, 'exit')
  onTestFinished(async () => {
    nginx.kill()
    await exited
  })
  await expect.poll(async () => (await fetch(`http://${address}/desk/console`)).status).toBe(200)
}

const missing = lacking('nginx')

describe.skipIf(missing)(`behind nginx${missing && ` (needs ${missing})`}`, () => {
  describeInBrowser('the console under a path prefix', (visit) => {
    test.each(['2026-07-28', '2025-11-25'])(
      'completes, streams, asks and outlives a restart on %s',
      async (revision) => {
        const address = `127.0.0.1:${await freePort()}`
        const settings = { port: await freePort(), publicUrl: `http://${address}/desk/mcp` }
        const server = await served(desk, settings)
        await startNginx(address, `http://127.0.0.1:${settings.port}`)
        const page = await visit(server.consoleUrl)
        await switchRevision(page, revision)

        await open(page, 'plan_trip')
        await fill(page, { country: 'Brazil', city: 'lond' })
        await textIn(options(page).first()).toBe('Londrina')
        await call(page, 'take_tour', { country: 'Peru', stops: '100' })
        await soon(() =>
          page.getByRole('progressbar').evaluate((bar: HTMLProgressElement) => bar.value),
        ).toBeGreaterThan(0)
        await press(page, /^Cancel$/)

        await server.close()
        await textIn(page.getByRole('alert')).toContain('502')
        await served(workshop(), settings)
        await textIn(state(page)).toBe('Connected')
        await call(page, 'summarize')
        await fill(page, { Reply: 'A bird.' })
        await press(page, 'Send reply')
        await textIn(result(page)).toContain('The model said: A bird.')
      },
    )
  })
})
