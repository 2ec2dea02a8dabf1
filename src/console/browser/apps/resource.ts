import { APP_MIME_TYPE } from '../../../extensions/apps/protocol.ts'
import type { Client, Fields } from '../../../index.ts'
import { fromBase64 } from '../../../runtime/bytes.ts'
import { textOf } from '../text.ts'

export interface AppResource {
  html: string
  /** Its policy, permissions and wishes, as the server wrote them. */
  declared: Fields
}

/** Reads an app. `listed` is its entry in the list of resources, whose `_meta` stands in if the read has none. */
export async function readApp(
  client: Client,
  uri: string,
  listed: { _meta?: Fields | undefined } | undefined,
  signal: AbortSignal,
): Promise<AppResource> {
  if (!uri.startsWith('ui://')) throw new Error('Its URI does not start with ui://.')
  const [contents] = (await client.readResource(uri, { signal })).contents
  const type = textOf(contents?.mimeType)
  if (!contents || type.replace(/[\s"]/g, '').toLowerCase() !== APP_MIME_TYPE) {
    throw new Error(`Its type is ${type || 'missing'}, and an app's is ${APP_MIME_TYPE}.`)
  }
  return {
    html: 'text' in contents ? textOf(contents.text) : new TextDecoder().decode(fromBase64(contents.blob)),
    declared: Object(contents._meta?.ui ?? listed?._meta?.ui),
  }
}
