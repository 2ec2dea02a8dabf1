export { getSkill, listSkills, type ReadSkillOptions, readSkill, type SkillContents, SkillMismatch } from './client.ts'
export { type SkillsOptions, skills } from './server.ts'
export type { FrontMatter, Skill, SkillResource } from './skill.ts'
