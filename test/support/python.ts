import { fileURLToPath } from 'node:url'

/** A Python that has the official SDK. `micromamba create -p .cache/python -c conda-forge python=3.12 mcp` makes it. */
export const PYTHON =
  process.env.PIPIT_PYTHON ?? fileURLToPath(new URL('../../.cache/python/bin/python', import.meta.url))
