// What scripts/build-console.js makes of browser/.

export const script: string
export const styles: string
/** Changes whenever either of them does. */
export const hash: string
