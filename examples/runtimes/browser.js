// The client in a page. The server must name this page's origin in `allowedOrigins`, unless both are on loopback.
import { Client } from 'pipit-mcp'

const settings = new URLSearchParams(location.search)
const [input, dishes, button, output, orders] = document.querySelectorAll('input, datalist, button, output, pre')

const client = new Client(settings.get('server') ?? 'http://127.0.0.1:3000/mcp', {
  protocolVersion: settings.get('revision') ?? undefined,
  onAsk: ({ message }) => ({ action: confirm(message) ? 'accept' : 'decline' }),
})

input.oninput = async () => {
  const recipes = { type: 'ref/resource', uri: 'kitchen://recipes/{dish}' }
  const { completion } = await client.complete(recipes, { name: 'dish', value: input.value })
  dishes.replaceChildren(...completion.values.map((dish) => new Option(dish)))
}

button.onclick = async () => {
  const { content } = await client.callTool('order', { dish: input.value })
  output.textContent = content[0].text
}

try {
  const changes = client.listen({ resourceSubscriptions: ['kitchen://orders'] })
  await client.initialize()
  await changes.ready
  output.textContent = 'Ready.'
  for await (const { params } of changes) orders.textContent = (await client.readResource(params.uri)).contents[0].text
} catch (error) {
  output.textContent = error.message
}
