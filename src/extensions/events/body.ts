import { Gathered } from '../../index.ts'

/** The bytes of a request or a response, or `undefined` if there are more than `mostBytes`. */
export async function readBody({ body }: Request | Response, mostBytes: number): Promise<Uint8Array | undefined> {
  const gathered = new Gathered()
  const reader = body?.getReader()
  for (let step = await reader?.read(); step && !step.done; step = await reader?.read()) {
    if (gathered.length + step.value.length > mostBytes) return void (await reader?.cancel())
    gathered.add(step.value)
  }
  return gathered.takeBytes()
}
