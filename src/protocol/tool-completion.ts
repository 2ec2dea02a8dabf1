import { type ServerCapabilities, TOOL_COMPLETION } from './types.ts'

/** Whether a server says that it completes the arguments of its tools. */
export function completesTools({ extensions, experimental }: ServerCapabilities): boolean {
  return Boolean(extensions?.[TOOL_COMPLETION] ?? experimental?.[TOOL_COMPLETION])
}
