// The skills scenarios. The client goes on to a skill's other files only if its SKILL.md passes verification.
import { Client } from 'pipit-mcp'
import { listSkills, readSkill, SkillMismatch } from 'pipit-mcp/skills'

export default async function run(scenario, url, { protocolVersion }) {
  const client = new Client(url, { protocolVersion })
  try {
    const [skill] = await listSkills(client)
    if (scenario.endsWith('no-prefetch')) return
    await readSkill(client, skill)
    for (const { uri } of skill.resources) await readSkill(client, skill, uri)
  } catch (error) {
    if (!(error instanceof SkillMismatch)) throw error
    console.log(error.message)
  } finally {
    await client.close()
  }
}
