// The floor of start-up. Whatever its library, a server loads zod and makes its schemas.
import * as floor from './floor.js'
import { withSchemas } from './schemas.js'

export function stdio(setup) {
  withSchemas(setup.searches)
  floor.stdio(setup)
}
