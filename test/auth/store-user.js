// node store-user.js TOKEN_FILE count NAME: adds to a shared count, and stores under its own name. Or: hold.
import { fileTokenStore } from 'pipit-mcp/auth'

const [file, task, name] = process.argv.slice(2)
const store = fileTokenStore(file)
if (task === 'hold') await store.lock('count', () => new Promise(() => process.send('holding')))
for (let round = 0; round < 10; round++) {
  await store.lock('count', async () => {
    const count = Number((await store.get('count'))?.accessToken ?? 0)
    await store.set('count', { accessToken: String(count + 1) })
  })
  await store.set(`${name} ${round}`, { accessToken: name })
}
