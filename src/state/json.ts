import { writeJson } from '../protocol/json.ts'

/** A value as every backend keeps it. The text holds no NUL and no lone surrogate, so any database takes it. */
export function toJson(value: unknown): string {
  return writeJson(value) ?? 'null'
}
