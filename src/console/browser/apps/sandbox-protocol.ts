// What the console's page and the sandbox's page agree on.

/** Messages between those two. An app neither sends nor hears them. */
export const SANDBOX_METHODS = 'ui/notifications/sandbox-'
export const PROXY_READY = `${SANDBOX_METHODS}proxy-ready`
export const RESOURCE_READY = `${SANDBOX_METHODS}resource-ready`

/** Starts the name of each sandbox on this machine. Browsers resolve every name under `localhost` by themselves. */
export const SANDBOX_HOST_START = 'pipit-app-'

/** No popups, dialogs, downloads or navigation of the console. */
export const OPAQUE_SANDBOX = 'allow-scripts allow-forms'
export const SANDBOX = `${OPAQUE_SANDBOX} allow-same-origin`
