/** Imports an optional peer. The name is a variable so that a user's bundler does not insist on finding it. */
export async function loadDriver<Module>(name: string, range: string): Promise<Module> {
  try {
    return await import(name)
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause
    throw new Error(`This backend needs the package "${name}". Install it: npm install ${name}@${range}`, { cause })
  }
}

/**
 * Refuses a URL that a driver would quote in its error, or misread so that part of the password becomes a host or
 * database name. An empty one would silently mean the driver's default server.
 */
export function checkedUrl(url: string, schemes: readonly string[]): string {
  // A % that starts no escape can only mean itself.
  const trimmed = url.trim().replace(/%(?![\da-f]{2})/gi, '%25')
  const [, scheme = '', afterHost = ''] = /^(\w+):\/\/[^/?#]*(.*)$/.exec(trimmed) ?? []
  const strayAt = afterHost.replace(/[?&]\w+=[^&#]*/g, '').includes('@')
  // Drivers take an empty host for a Unix socket, which URL does not.
  if (schemes.includes(scheme) && !strayAt && URL.canParse(trimmed.replace('@/', '@socket/'))) return trimmed
  throw new TypeError(
    `The database URL is not of the form ${schemes[0]}://user:password@host:port/database. ` +
      'Check that it is set, and percent-encode any of / ? # @ % in the password.',
  )
}
