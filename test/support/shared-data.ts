import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const folder = process.env.PIPIT_TEST_DATA

/** Whether the published schemas and RFC 6570 cases are at hand. Tests that need them skip without. */
export const hasSharedData = Boolean(folder)

export const readSharedData = (path) => JSON.parse(readFileSync(join(folder, path), 'utf8'))
