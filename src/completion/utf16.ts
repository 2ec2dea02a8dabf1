/** How many UTF-16 code units the character at `at` takes. */
export function widthAt(text: string, at: number): number {
  return isFirstHalf(text.charCodeAt(at)) ? 2 : 1
}

/** How many UTF-16 code units the character that ends at `at` takes. */
export function widthBefore(text: string, at: number): number {
  return isSecondHalf(text.charCodeAt(at - 1)) ? 2 : 1
}

/** Whether a UTF-16 code unit is the first of two that make up one character. */
export function isFirstHalf(code: number): boolean {
  return (code & 0xfc00) === 0xd800
}

/** Whether a UTF-16 code unit is the second of two that make up one character. */
export function isSecondHalf(code: number): boolean {
  return (code & 0xfc00) === 0xdc00
}
