/** A set of small whole numbers, one bit each. */
export type Bits = Int32Array

/** An empty set with room for the numbers below `size`. */
export function createBits(size: number): Bits {
  return new Int32Array((size + 31) >>> 5)
}

/** The numbers below `size` that are not in the set. */
export function complement(bits: Bits, size: number): Bits {
  return bits.map((word, index) => ~word & (index === size >>> 5 ? ~(-1 << size) : -1))
}

export function addBit(bits: Bits, member: number): void {
  bits[member >>> 5]! |= 1 << member
}

export function hasBit(bits: Bits, member: number): boolean {
  return (bits[member >>> 5]! & (1 << member)) !== 0
}

/** The position of the lowest bit set in a 32-bit word. */
export function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word)
}

/** The number of bits set in a 32-bit word. */
export function countBits(word: number): number {
  const twos = word - ((word >>> 1) & 0x55555555)
  const fours = (twos & 0x33333333) + ((twos >>> 2) & 0x33333333)
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}
