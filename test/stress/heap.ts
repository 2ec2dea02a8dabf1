import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')

/** The MiB of this process's heap that are still in use. */
export function heapMiB() {
  collect()
  return process.memoryUsage().heapUsed / 2 ** 20
}
