import type { ClientExtension } from '../../index.ts'
import { APP_MIME_TYPE, APPS } from './protocol.ts'

/**
 * For a client's `extensions`: tells servers that it shows apps. Some offer theirs only to such a client.
 *
 * @example
 * const client = new Client(url, { extensions: [appHost()] })
 */
export function appHost(): ClientExtension {
  return { id: APPS, settings: { mimeTypes: [APP_MIME_TYPE] } }
}
