import { nodeModule } from './node-modules.ts'

const OPENERS: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] }

/** Starts the program in `BROWSER`, or the system's. No shell is involved, so the URL stays one argument. */
export async function openSystemBrowser(url: URL): Promise<void> {
  const { spawn } = await nodeModule('child_process')
  console.error(`Sign in with your browser. If it does not open, go to:\n${url.href}`)
  const { BROWSER } = process.env
  const [command = 'xdg-open', ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? [])
  // Without a browser, the printed URL has to do.
  spawn(command, [...args, url.href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}
