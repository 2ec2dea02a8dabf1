// What a person does on the console's page.
import type { Locator, Page } from 'playwright-core'
import { expect } from 'vitest'

/** Like `expect`, for what the page will show in a moment. */
export function soon<T>(read: () => T | Promise<T>) {
  return expect.poll(read, { timeout: 10_000, interval: 25 })
}

export function textIn(locator: Locator) {
  return soon(async () => (await locator.allTextContents()).join('\n'))
}

export const result = (page: Page) => page.getByRole('region', { name: 'Result' })
export const options = (page: Page) => page.getByRole('listbox').getByRole('option')
export const combobox = (page: Page, name: string) => page.getByRole('combobox', { name, exact: true })
export const traffic = (page: Page) => page.getByRole('list', { name: 'Traffic' }).getByRole('listitem')
export const state = (page: Page) => page.getByRole('banner').getByRole('status')
export const entries = (page: Page) => page.getByRole('navigation').locator('.entry-key')

export function press(page: Page, name: string | RegExp) {
  return page.getByRole('button', { name }).click()
}

export async function open(page: Page, key: string) {
  await entries(page).filter({ hasText: key }).first().click()
  await soon(async () => (await page.title()).split(' · ')[0]).toBe(key)
}

export async function fill(page: Page, values: Record<string, string>) {
  for (const [name, value] of Object.entries(values)) await page.getByLabel(name, { exact: true }).fill(value)
}

export async function call(page: Page, tool: string, values: Record<string, string> = {}) {
  await open(page, tool)
  await fill(page, values)
  // A list of suggestions may cover the button.
  await page.keyboard.press('Escape')
  await press(page, 'Call tool')
}

export async function notifications(page: Page) {
  await press(page, /^Notifications/)
  return page.getByRole('list', { name: 'Notifications' }).getByRole('listitem')
}

export async function switchRevision(page: Page, revision: string) {
  await page.getByLabel('Protocol revision').selectOption(revision)
  await textIn(state(page)).toBe('Connected')
}
