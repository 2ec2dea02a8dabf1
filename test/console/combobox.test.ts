import { Registry, ToolError } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { describeInBrowser } from '../support/browser.ts'
import { combobox, fill, open, options, press, result, soon, textIn, traffic } from './page.ts'
import { served, workshop } from './registries.ts'

describeInBrowser('a completing field', (visit) => {
  const start = async (source) => {
    const input = z.object({ kind: z.string().optional(), item: z.string() })
    const registry = new Registry('shop', '1').prompt(
      'buy',
      { input, complete: { item: source } },
      ({ item }) => `Got ${item}.`,
    )
    const page = await visit(`${(await served(registry)).consoleUrl}#prompt=buy`)
    return { page, item: combobox(page, 'item'), status: page.locator('.combobox').last().getByRole('status') }
  }

  test('says how many matches were cut', async () => {
    const thousand = Array.from({ length: 1000 }, (_, index) => `item ${index}`)
    const { page, item, status } = await start((typed) => (typed ? { values: ['one'], hasMore: true } : thousand))
    await item.click()
    await textIn(status).toBe('100 suggestions, and 900 more')
    await textIn(page.locator('.popup')).toContain('and 900 more')
    expect(await options(page).count()).toBe(100)
    await item.fill('o')
    await textIn(status).toBe('1 suggestion, and more')
  })

  test('marks the letters that matched, wherever they are', async () => {
    const { page, item } = await start(() => ['Rio de Janeiro'])
    await item.fill('jan rio')
    await textIn(options(page).locator('mark')).toBe('Rio\nJan')
    await textIn(options(page)).toBe('Rio de Janeiro')
  })

  test('follows the ARIA pattern', async () => {
    const { page, item, status } = await start(['apple', 'apricot', 'banana'])
    const active = async () => {
      const id = await item.getAttribute('aria-activedescendant')
      return id && page.locator(`[id="${id}"][aria-selected=true]`).innerText()
    }
    expect(await item.getAttribute('aria-expanded')).toBe('false')
    await item.fill('ap')
    await textIn(options(page)).toBe('apple\napricot')
    expect(await item.getAttribute('aria-expanded')).toBe('true')
    expect(await item.getAttribute('aria-controls')).toBe(await page.getByRole('listbox').getAttribute('id'))

    const moves = { ArrowUp: 'apricot', ArrowDown: 'apple', PageDown: 'apricot', Home: null }
    for (const [key, expected] of Object.entries(moves)) {
      await item.press(key)
      await soon(active).toBe(expected)
    }
    await item.press('Escape')
    await soon(() => options(page).count()).toBe(0)
    expect(await item.inputValue()).toBe('ap')
    await item.press('Alt+ArrowDown')
    await options(page).last().click()
    expect(await item.inputValue()).toBe('apricot')
    expect(await item.evaluate((input) => input === document.activeElement)).toBe(true)

    await item.fill('kiwi')
    await textIn(status).toBe('No suggestions')
    await item.press('Enter')
    await textIn(result(page)).toContain('Got kiwi.')
  })

  test('never shows, or chooses from, the list for other text', async () => {
    const held = new Map<string, () => void>()
    const { page, item } = await start(async (typed) => {
      if (typed.length > 1) await new Promise<void>((release) => held.set(typed, release))
      return [`for ${typed}`]
    })
    await item.fill('a')
    await textIn(options(page)).toBe('for a')
    for (const typed of ['ab', 'abc']) {
      await item.fill(typed)
      expect(await options(page).count()).toBe(0)
      await soon(() => held.has(typed)).toBe(true)
    }
    held.get('ab')?.()
    await textIn(traffic(page).filter({ hasText: '“ab”' })).toMatch(/cancelled$/)
    await item.press('ArrowDown')
    await textIn(page.locator('.popup')).toContain('Asking…')
    expect([await options(page).count(), await item.inputValue(), await result(page).count()]).toEqual([0, 'abc', 0])

    held.get('abc')?.()
    await textIn(options(page)).toBe('for abc')
    await item.press('Enter')
    await soon(() => item.inputValue()).toBe('for abc')
  })

  test('says that a slow source is being asked, and lets Enter through', async () => {
    const { page, item, status } = await start(() => new Promise(() => {}))
    await item.fill('pear')
    await textIn(status).toBe('Asking…')
    await page.locator('.combobox-status').waitFor()
    await item.press('Enter')
    await textIn(result(page)).toContain('Got pear.')
  })

  test('Tab on a folder stays in the field, and a long suggestion is shown whole', async () => {
    const file = `docs/${'a-long-name-'.repeat(12)}v2.md`
    const { page, item } = await start((typed) => (typed === 'docs/' ? [file] : ['docs/']))
    await item.click()
    await textIn(options(page)).toBe('docs/')
    await item.press('ArrowDown')
    await item.press('Tab')
    await textIn(options(page)).toBe(file)
    expect(await options(page).evaluate((row) => row.scrollWidth - row.clientWidth)).toBe(0)
  })

  test('completes what an input method is composing, and leaves its keys to it', async () => {
    const { page, item } = await start(['서울', '부산'])
    const keyboard = await page.context().newCDPSession(page)
    await item.click()
    await keyboard.send('Input.imeSetComposition', { text: '서우', selectionStart: 2, selectionEnd: 2 })
    await textIn(options(page)).toBe('서울')
    for (const key of ['ArrowDown', 'Enter', 'Escape']) {
      await keyboard.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, windowsVirtualKeyCode: 229 })
    }
    expect([await item.getAttribute('aria-activedescendant'), await options(page).count()]).toEqual([null, 1])
    // The page has been drawn again meanwhile, and the composition must still be there to be replaced.
    await keyboard.send('Input.insertText', { text: '서' })
    expect(await item.inputValue()).toBe('서')
    await textIn(options(page)).toBe('서울')
    for (const key of ['ArrowDown', 'Enter', 'Enter']) await item.press(key)
    await textIn(result(page)).toContain('Got 서울.')
  })

  test('asks again with the other arguments as they now are', async () => {
    const { page, item } = await start((_, filled) => [JSON.stringify(filled)])
    await item.click()
    await textIn(options(page)).toBe('{}')
    await fill(page, { kind: 'fruit' })
    await item.click()
    await textIn(options(page)).toBe('{"kind":"fruit"}')
  })

  test('shows why completion failed, and still takes typed text', async () => {
    const { page, item } = await start(() => {
      throw new ToolError('The index is down.')
    })
    await item.fill('pear')
    await textIn(page.locator('.source-problem')).toContain('The index is down.')
    expect(await page.locator('.popup').count()).toBe(0)
    await press(page, 'Get prompt')
    await textIn(result(page)).toContain('Got pear.')
  })

  test("completes each item of a template's list, and escapes what goes into the URI", async () => {
    const page = await visit((await served(workshop())).consoleUrl)
    await open(page, 'shop://shelf{/steps*}{?sort}')
    await fill(page, { sort: 'a&b c', steps: 'north' })
    await combobox(page, 'steps').last().fill('so')
    await options(page).filter({ hasText: 'south' }).click()
    await press(page, /^Read$/)
    await textIn(result(page)).toContain('shop://shelf/north/south?sort=a%26b%20c')
    await textIn(result(page)).toContain('"sort": "a&b c"')
  })
})
