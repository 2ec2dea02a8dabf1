/** The extension's id. */
export const APPS = 'io.modelcontextprotocol/ui'

/** The type of a resource that is an app. */
export const APP_MIME_TYPE = 'text/html;profile=mcp-app'
