import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Skill, SkillResource } from '../../../extensions/skills/index.ts'
import type { Fields, ResourceContents } from '../../../index.ts'
import { fromBase64 } from '../../../runtime/bytes.ts'
import { FormFields } from '../form/fields.tsx'
import { formShapeOf, type Shape } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { size, textOf } from '../text.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

/** Reads any file of a skill, and holds it against the digest in the skill's entry. */
export function SkillForm({ entry: { id, item }, client, connection }: ItemProps<'skill'>): JSX.Element {
  const shape = useMemo(() => shapeOf(item), [item])
  const form = useForm(shape, { id })
  const workFor = ({ file }: Fields): Work => ({
    async send(options) {
      const result = await client.readResource(textOf(file), options)
      const contents = result.contents.find(({ uri }) => uri === file)
      const promised = filesOf(item).find(({ uri }) => uri === file)
      return { kind: 'resource', result, note: await verify(contents, promised) }
    },
  })
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Read" workFor={workFor}>
      <FormFields form={form} />
    </ItemForm>
  )
}

function filesOf({ resources }: Skill): SkillResource[] {
  return Array.isArray(resources) ? resources : []
}

function shapeOf(skill: Skill): Shape {
  const folderLength = skill.uri.lastIndexOf('/') + 1
  const files = filesOf(skill)
  const names = files.map((file) => `${file.uri.slice(folderLength)}, ${size(file.size)}`)
  const listed = files.length > 0 && { enum: files.map(({ uri }) => uri), enumNames: names }
  return formShapeOf({
    properties: { file: { ...(listed || { type: 'string' }), default: skill.uri } },
    required: ['file'],
  })
}

/** Says how far the file could be checked, and throws if it is not the one that was listed. */
async function verify(contents: ResourceContents | undefined, promised: SkillResource | undefined): Promise<string> {
  if (!promised) return 'The skill’s entry has no digest for this file.'
  if (!crypto.subtle) return 'The digest was not checked: a browser computes one only on HTTPS or on loopback.'
  const { text, blob } = contents ?? {}
  const bytes = text === undefined ? fromBase64(textOf(blob)) : new TextEncoder().encode(textOf(text))
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
  const digest = `sha256:${Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join('')}`
  if (digest === promised.digest) return 'The file has the digest in the skill’s entry.'
  throw new Error(`${promised.uri} does not have the digest in the skill’s entry, so a host must not use it.`)
}
