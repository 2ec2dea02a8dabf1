// Runs one contender in a process of its own: node host.js servers/NAME|clients/NAME http|fetch|stdio [SETUP]
const [module, door, setup = 'small'] = process.argv.slice(2)
// The baseline is Pipit's contender, with another build behind it.
if (!module.endsWith('/baseline')) delete process.env.BENCH_BASELINE
const contender = await import(`./${module.replace(/baseline$/, 'pipit')}.js`)
const { catalogFor } = await import('./servers/catalog.js')
const url = await contender[door]?.(catalogFor(setup))

const commands = {
  cpu() {
    const { user, system } = process.cpuUsage()
    return (user + system) / 1000
  },
  rss: () => process.memoryUsage.rss(),
  async heap() {
    // The second pass takes what the first one's finalizers let go.
    globalThis.gc()
    await new Promise((resolve) => setTimeout(resolve, 50))
    globalThis.gc()
    return process.memoryUsage().heapUsed
  },
  async drive(input) {
    const { drive } = await import('./clients/drive.js')
    return drive(contender, input)
  },
}

if (process.send) {
  process.on('disconnect', () => process.exit())
  process.on('message', async ({ command, input }) => {
    try {
      process.send({ result: await commands[command](input) })
    } catch (error) {
      process.send({ error: error.message })
    }
  })
  process.send({ result: url })
} else if (url) console.log(url)
