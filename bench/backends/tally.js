// The measured tool counts its own calls, since the several load processes start and stop at different moments.
let calls = 0

export function add({ a, b }) {
  calls++
  return a + b
}

export const tally = () => `${calls} ${performance.now()}`
