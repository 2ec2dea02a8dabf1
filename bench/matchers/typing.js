// Seeded imitations of a person typing.
const LETTERS = 'abcdefghijklmnopqrstuvwxyz'

/** A function that returns whole numbers below its argument, the same ones for the same seed. */
export function randomFrom(seed) {
  let state = seed
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
}

/** The contents of a box from empty until it holds `count` letters of `text`. */
export function keystrokes(text, count) {
  const letters = [...text].slice(0, count)
  return ['', ...letters.map((_, at) => letters.slice(0, at + 1).join(''))]
}

/** The text with one character added, dropped, changed, or swapped with the next. */
export function mistype(text, random) {
  const letters = [...text]
  const at = random(letters.length)
  const letter = LETTERS[random(LETTERS.length)]
  const typos = [
    () => letters.splice(at, 0, letter),
    () => letters.splice(at, 1),
    () => letters.splice(at, 1, letter),
    () => letters.splice(at, 0, ...letters.splice(at, 2).reverse()),
  ]
  typos[random(typos.length)]()
  const typed = letters.join('')
  return typed.toLowerCase() === text.toLowerCase() ? mistype(text, random) : typed
}

/** The first 0 to 8 letters of `count` random values. */
export function fromTheStart(list, count, random) {
  return Array.from({ length: count }, () => keystrokes(list[random(list.length)], 8)).flat()
}
