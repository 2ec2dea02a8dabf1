/** What scripts/build-console.js makes of browser/. It is not in `paths`, which tsx and Bun follow at run time too. */
declare module '#console-assets' {
  export const script: string
  export const styles: string
  /** Loaded by the script, when it first checks a tool's output. */
  export const validator: string
  /** The script of the page in which an app runs. */
  export const sandbox: string
  /** Changes whenever any of them does. */
  export const hash: string
}
