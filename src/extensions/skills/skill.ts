// The extension's wire shapes, which server and client share.
import { createHash } from 'node:crypto'
import type { Fields } from '../../index.ts'

export const SKILLS = 'io.modelcontextprotocol/skills'
export const MANIFEST = 'SKILL.md'

/** The fields at the top of a skill's SKILL.md. */
export interface FrontMatter extends Fields {
  name: string
  description: string
}

/** One file of a skill, as the skill's entry lists it. */
export interface SkillResource {
  uri: string
  /** `sha256:` and the hash of its bytes in hexadecimal. */
  digest: string
  size: number
}

/** A skill's entry: enough to choose it without reading it, and to verify each file that is read. */
export interface Skill {
  /** The URI of its SKILL.md, which identifies it on its server. Names need not be unique. */
  uri: string
  frontmatter: FrontMatter
  /** All its files, or `'dynamic'` where the server generates them and promises nothing. */
  resources: SkillResource[] | 'dynamic'
}

export function digestOf(bytes: Uint8Array): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`
}
