/** The bytes of a request or a response, or `undefined` if there are more than `mostBytes`. */
export async function readBody({ body }: Request | Response, mostBytes: number): Promise<Uint8Array | undefined> {
  const pieces: Uint8Array<ArrayBuffer>[] = []
  const reader = body?.getReader()
  let bytes = 0
  for (let step = await reader?.read(); step && !step.done; step = await reader?.read()) {
    bytes += step.value.length
    if (bytes > mostBytes) return void (await reader?.cancel())
    pieces.push(step.value as Uint8Array<ArrayBuffer>)
  }
  return new Uint8Array(await new Blob(pieces).arrayBuffer())
}
