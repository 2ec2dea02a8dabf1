import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { choices, image, Registry, result, ToolError } from 'pipit-mcp'
import { apps } from 'pipit-mcp/apps'
import { files } from 'pipit-mcp/node'
import { z } from 'zod'
import { drawMap } from './map.js'
import { cities, citiesIn, countries, findCity } from './places.js'

const country = z.string().describe('A country, by name or two-letter code')
const city = z.string().describe('A city in that country')
const facts = z.object({
  name: z.string(),
  country: z.string(),
  population: z.number(),
  latitude: z.number(),
  longitude: z.number(),
})

// `pt` finds Portugal, `york` finds New York City and `sao p` finds São Paulo. Ties keep the order given.
const countryChoices = choices(
  [...countries].map(([code, name]) => ({ value: name, aliases: [code] })),
  { match: 'word' },
)
const cityChoices = choices(
  cities.map(({ name, country }) => ({ value: name, when: { country } })),
  { match: 'word' },
)
const completeCountry = { country: countryChoices }
const completePlace = {
  ...completeCountry,
  city: (typed, { country }) => cityChoices(typed, { country: countries.get(country?.toUpperCase()) ?? country }),
}

const bookings = []

export default new Registry('travel-desk', '1.0.0')
  .prompt(
    'plan_trip',
    {
      description: 'Plan a trip to any town in the world.',
      input: z.object({ country, city, pace: z.enum(['relaxed', 'steady', 'packed']).default('steady') }),
      complete: completePlace,
    },
    ({ country, city, pace }) => {
      const place = findCity(country, city)
      return `Plan three days in ${place.name}, ${place.country}, at a ${pace} pace.`
    },
  )

  .mount(
    files(join(import.meta.dirname, 'guides'), { uri: 'docs://guides/', name: 'guide', description: 'Travel guides.' }),
  )

  .resource('travel://bookings', { name: 'bookings', description: 'Trips booked so far.' }, () => bookings)

  .tool(
    'city_facts',
    {
      description: 'Where a city is, and how many people live there.',
      input: z.object({ country, city }),
      complete: completePlace,
      output: facts,
      annotations: { readOnlyHint: true },
    },
    ({ country, city }) => findCity(country, city),
  )

  .extension(
    apps({
      'ui://travel-desk/map': {
        name: 'map',
        description: 'The page that shows a drawn map.',
        html: readFileSync(join(import.meta.dirname, 'map.html'), 'utf8'),
        prefersBorder: true,
      },
    }),
  )

  .tool(
    'draw_map',
    {
      description: 'Draw a country from its towns. Click one for its facts.',
      input: z.object({ country }),
      complete: completeCountry,
      annotations: { readOnlyHint: true },
      app: 'ui://travel-desk/map',
    },
    ({ country }) => {
      const towns = citiesIn(country).slice(0, 3000)
      // Any host can show the image. The names are for the app, and cost the model nothing.
      return result({
        content: [image(drawMap(towns), 'image/svg+xml').value],
        _meta: { 'travel-desk/towns': towns.map(({ name }) => name) },
      })
    },
  )

  .tool(
    'map_town',
    {
      description: 'The town behind a dot of the map. It goes by rank, since many towns share a name.',
      input: z.object({ country, rank: z.int().min(1).describe('1 for the biggest town') }),
      output: facts,
      annotations: { readOnlyHint: true },
      app: { visibility: ['app'] },
    },
    ({ country, rank }) => {
      const town = citiesIn(country)[rank - 1]
      if (!town) throw new ToolError(`${country} has fewer than ${rank} towns.`)
      return town
    },
  )

  .tool(
    'take_tour',
    {
      description: "Visit a country's biggest cities, two a second. Cancel whenever you like.",
      input: z.object({ country, stops: z.int().min(1).max(100).default(8) }),
      complete: completeCountry,
      annotations: { readOnlyHint: true },
    },
    async ({ country, stops }, { progress, signal }) => {
      const route = citiesIn(country).slice(0, stops)
      for (const [index, { name }] of route.entries()) {
        await progress(index + 1, route.length, name)
        await sleep(500, undefined, { signal })
      }
      return route.map(({ name }) => name).join(' → ')
    },
  )

  .tool(
    'book_trip',
    {
      description: 'Make a pretend booking, once you confirm it.',
      input: z.object({ country, city, nights: z.int().min(1).default(3) }),
      complete: completePlace,
    },
    async ({ country, city, nights }, ex) => {
      const place = findCity(country, city)
      const answer = await ex.ask('confirm', {
        message: `Book ${nights} nights in ${place.name}, ${place.country}?`,
        schema: z.object({ traveller: z.string().min(1).describe('The name on the booking') }),
      })
      if (answer.action !== 'accept') return 'Nothing was booked.'

      // A question can make a handler run again; a `once` step still runs once.
      const number = await ex.once('book', () => bookings.push({ city: place.name, nights, ...answer.content }))
      await ex.notify.resourceUpdated('travel://bookings')
      return `Booking ${number}: ${nights} nights in ${place.name} for ${answer.content.traveller}.`
    },
  )
