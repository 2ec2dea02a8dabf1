import type { JSX } from 'preact'
import { BIRD } from '../../bird.ts'

const PATHS = {
  search: 'M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.6-1.4L14 14',
  down: 'm4 6 4 4 4-4',
  back: 'M10 3 5 8l5 5',
  sent: 'M3 8h10M9 4l4 4-4 4',
  received: 'M13 8H3m4-4L3 8l4 4',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
  check: 'm3 8.5 3.5 3.5L13 4.5',
  close: 'm4 4 8 8m0-8-8 8',
  again: 'M13.3 9.5a5.5 5.5 0 1 1-.6-4.4M13.5 2v3.5H10',
}

export function Icon({ name }: { name: keyof typeof PATHS }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}

export function Bird(): JSX.Element {
  return (
    <svg class="bird" viewBox="0 0 32 32" aria-hidden="true">
      <path class="bird-legs" d={BIRD.legs} />
      <path class="bird-body" d={BIRD.body} />
      <path class="bird-marks" d={BIRD.marks} />
    </svg>
  )
}
