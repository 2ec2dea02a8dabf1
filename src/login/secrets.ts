// The login's own secrets: random tokens and their hashes, and the encryption of what must be read back.

import * as base64url from 'jose/base64url'
import { decodeProtectedHeader } from 'jose/decode/protected_header'
import { compactDecrypt } from 'jose/jwe/compact/decrypt'
import { CompactEncrypt } from 'jose/jwe/compact/encrypt'
import { sha256 } from '#sha256'
import { readJson, writeJson } from '../protocol/json.ts'
import type { LoginOptions } from './options.ts'

const SHORTEST_SECRET = 32
const ALGORITHMS = { keyManagementAlgorithms: ['dir'], contentEncryptionAlgorithms: ['A256GCM'] }

/** Unguessable text for a URL: 43 characters by default, and 22 for 16 bytes. */
export function randomText(bytes = 32): string {
  return base64url.encode(crypto.getRandomValues(new Uint8Array(bytes)))
}

/** What is stored in a token's place. Comparing two of these, however slowly, gives nothing away about the token. */
export async function hashOf(text: string): Promise<string> {
  return sha256(text)
}

/** Encrypts JSON values under the first secret, and decrypts those of any. A value opens only for its own purpose. */
export class Sealer {
  readonly #secrets: string[]
  #derived: Promise<Map<string, CryptoKey>> | undefined

  constructor(secret: LoginOptions['secret']) {
    const [current, ...earlier] = [secret].flat().map((text) => (typeof text === 'string' ? text.trim() : ''))
    this.#secrets = [current ?? '', ...earlier.filter(Boolean)]
    if (this.#secrets.some(({ length }) => length < SHORTEST_SECRET)) {
      throw new TypeError(
        `login(): \`secret\` needs at least ${SHORTEST_SECRET} random characters. Make one with \`openssl rand -base64 32\`.`,
      )
    }
  }

  async seal(purpose: string, value: unknown): Promise<string> {
    const [kid, key] = [...(await this.#keys())][0] as [string, CryptoKey]
    return new CompactEncrypt(new TextEncoder().encode(writeJson(value)))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid, sub: purpose })
      .encrypt(key)
  }

  /** `undefined` if the text is not ours, was changed, or was sealed under a secret that has been dropped. */
  async open<T>(purpose: string, sealed: string): Promise<T | undefined> {
    const key = await this.#keyOf(sealed)
    const opened = key && (await compactDecrypt(sealed, key, ALGORITHMS).catch(() => undefined))
    return opened?.protectedHeader.sub === purpose
      ? (readJson(new TextDecoder().decode(opened.plaintext)) as T)
      : undefined
  }

  /** Whether the text names one of the secrets. It is much quicker than opening it. */
  async knows(sealed: string): Promise<boolean> {
    return (await this.#keyOf(sealed)) !== undefined
  }

  async #keyOf(sealed: string): Promise<CryptoKey | undefined> {
    const keys = await this.#keys()
    try {
      return keys.get(String(decodeProtectedHeader(sealed).kid))
    } catch {
      return undefined
    }
  }

  /** Derived on first use, since some runtimes allow no cryptography while a module loads. */
  #keys(): Promise<Map<string, CryptoKey>> {
    this.#derived ??= Promise.all(this.#secrets.map(deriveKey)).then((entries) => new Map(entries))
    return this.#derived
  }
}

async function deriveKey(secret: string): Promise<[id: string, key: CryptoKey]> {
  const encoder = new TextEncoder()
  const material = await crypto.subtle.importKey('raw', encoder.encode(secret), 'HKDF', false, [
    'deriveKey',
    'deriveBits',
  ])
  const hkdf = (info: string) => ({ name: 'HKDF', hash: 'SHA-256', salt: new Uint8Array(), info: encoder.encode(info) })
  const id = await crypto.subtle.deriveBits(hkdf('pipit login key id'), material, 64)
  const cipher = { name: 'AES-GCM', length: 256 }
  const key = await crypto.subtle.deriveKey(hkdf('pipit login key'), material, cipher, false, ['encrypt', 'decrypt'])
  return [base64url.encode(new Uint8Array(id)), key]
}
