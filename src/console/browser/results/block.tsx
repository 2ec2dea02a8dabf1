import type { ComponentChildren, JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { type ContentBlock, type ResourceContents, type SamplingContent, writeJson } from '../../../index.ts'
import { idOf } from '../state/catalog.ts'
import { size, textOf, webUrl } from '../text.ts'
import { Code, looksLikeJson } from './code.tsx'

/** One piece of content. Nothing in it is fetched, or read as markup. */
export function Block({ block }: { block: ContentBlock | SamplingContent }): JSX.Element {
  switch (block.type) {
    case 'text':
      return <Text text={textOf(block.text)} />
    case 'image':
    case 'audio':
      return <Bytes data={textOf(block.data)} mimeType={textOf(block.mimeType)} />
    case 'resource':
      return <Contents contents={block.resource} />
    case 'resource_link': {
      const uri = textOf(block.uri)
      const url = webUrl(uri)
      return (
        <Figure caption={[block.title ?? block.name, block.description, block.mimeType]}>
          <p class="links">
            <a href={`#${idOf('resource', uri)}`}>{uri}</a>
            {url && (
              <a href={url.href} target="_blank" rel="noopener noreferrer">
                Open {url.host}
              </a>
            )}
          </p>
        </Figure>
      )
    }
    default:
      return <Code text={writeJson(block)} isJson />
  }
}

export function Contents({ contents: { uri, mimeType, text, blob } }: { contents: ResourceContents }): JSX.Element {
  if (blob !== undefined) return <Bytes data={textOf(blob)} mimeType={textOf(mimeType)} uri={textOf(uri)} />
  return (
    <Figure caption={[uri, mimeType]}>
      <Text text={textOf(text)} />
    </Figure>
  )
}

export function Figure({ caption, children }: { caption: unknown[]; children: ComponentChildren }): JSX.Element {
  return (
    <figure>
      <figcaption>{caption.map(textOf).filter(Boolean).join(' · ')}</figcaption>
      {children}
    </figure>
  )
}

function Text({ text }: { text: string }): JSX.Element {
  return <Code text={text} isJson={useMemo(() => looksLikeJson(text), [text])} />
}

/** A data URL has no origin, so even an SVG that is opened by itself cannot reach the page. */
function Bytes({ data, mimeType, uri }: { data: string; mimeType: string; uri?: string }): JSX.Element {
  const [type = 'application/octet-stream', medium] = /^(image|audio)\/[\w.+-]+/.exec(mimeType.toLowerCase()) ?? []
  const source = `data:${type};base64,${data}`
  const bytes = Math.floor((data.length * 3) / 4) - (data.slice(-2).split('=').length - 1)
  return (
    <Figure caption={[uri, mimeType, size(bytes)]}>
      {medium === 'image' && <img src={source} alt={uri ?? 'Sent by the server'} />}
      {/* biome-ignore lint/a11y/useMediaCaption: the protocol carries no captions */}
      {medium === 'audio' && <audio src={source} controls aria-label={uri ?? 'Audio sent by the server'} />}
      {!medium && (
        <a href={source} download={uri?.split(/[/:]/).at(-1) || 'download'}>
          Download
        </a>
      )}
    </Figure>
  )
}
