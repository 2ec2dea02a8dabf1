/** The package's version. A test holds it to package.json, which not every runtime can read. */
export const VERSION = '0.1.0'
