// Values as the page words them.
import { writeJson } from '../../index.ts'

/** Whatever a server sent where text belongs, as text. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : (writeJson(value ?? undefined) ?? '')
}

/** The start of a text, copied so that it does not keep the rest in memory. */
export function clip(text: string, length: number): string {
  return text.length > length ? structuredClone(`${text.slice(0, length)}…`) : text
}

export function count(amount: number): string {
  return amount.toLocaleString('en')
}

export function duration(ms: number): string {
  return ms < 999.5 ? `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : textOf(error)
}

/** The address, if it is one that is safe to send a person to. */
export function webUrl(address: string): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : undefined
}
