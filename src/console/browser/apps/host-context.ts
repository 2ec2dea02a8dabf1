// How the console looks and where it runs, as it tells an app.
import type { Fields } from '../../../index.ts'

export const MAX_HEIGHT = 2000
export const DARK = matchMedia('(prefers-color-scheme: dark)')

/** The specification's variables, each with the console's own that it stands for. */
const VARIABLES = {
  '--color-background-primary': '--raised',
  '--color-background-secondary': '--panel',
  '--color-background-tertiary': '--hover',
  '--color-background-inverse': '--ink',
  '--color-background-danger': '--bad-wash',
  '--color-background-success': '--chosen',
  '--color-background-warning': '--buff',
  '--color-text-primary': '--ink',
  '--color-text-secondary': '--muted',
  '--color-text-tertiary': '--muted',
  '--color-text-inverse': '--paper',
  '--color-text-danger': '--bad',
  '--color-text-success': '--accent',
  '--color-text-warning': '--ochre',
  '--color-border-primary': '--edge',
  '--color-border-secondary': '--line',
  '--color-ring-primary': '--accent',
  '--font-sans': '--sans',
  '--font-mono': '--mono',
}

export function themeContext(): Fields {
  const style = getComputedStyle(document.documentElement)
  const variables = Object.entries(VARIABLES).map(([name, own]) => [name, style.getPropertyValue(own).trim()])
  return { theme: DARK.matches ? 'dark' : 'light', styles: { variables: Object.fromEntries(variables) } }
}

/** The console sets an app's width, and the app its height. */
export function sizeContext(frame: HTMLElement): Fields {
  return { containerDimensions: { width: frame.clientWidth, maxHeight: MAX_HEIGHT } }
}

export function hostContext(frame: HTMLElement): Fields {
  return {
    ...themeContext(),
    ...sizeContext(frame),
    displayMode: 'inline',
    availableDisplayModes: ['inline'],
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    platform: 'web',
    deviceCapabilities: { touch: navigator.maxTouchPoints > 0, hover: matchMedia('(hover: hover)').matches },
  }
}
