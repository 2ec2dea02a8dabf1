import { Cell } from './cell.ts'

/** The resources that the person watches. */
export class Watches {
  /** By URI, the time after which a reading is up to date. */
  readonly changedAt = new Cell<ReadonlyMap<string, number>>(new Map())

  get uris(): string[] {
    return [...this.changedAt.value.keys()]
  }

  set(uri: string, isOn: boolean): void {
    const others = [...this.changedAt.value].filter(([other]) => other !== uri)
    this.changedAt.value = new Map(isOn ? [...others, [uri, 0]] : others)
  }

  outdate(isOutdated: (uri: string) => boolean): void {
    const now = performance.now()
    this.changedAt.value = new Map([...this.changedAt.value].map(([uri, at]) => [uri, isOutdated(uri) ? now : at]))
  }
}
