// Microsoft Entra ID has one issuer for each tenant, `https://login.microsoftonline.com/<tenant id>/v2.0`. The same
// metadata is also published under a tenant's domain name, and for all tenants under `common` and `organizations`,
// where its `issuer` holds `{tenantid}`. These are recognised by their shape, since each national cloud has its own host.

const ISSUER = /^(https?:\/\/.+\/)([^/]+)\/v2\.0\/?$/
const ALL_TENANTS = /^(common|organizations|\{tenantid\})$/i
const TENANT_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i

export function isEntra(issuer: string): boolean {
  return ISSUER.test(issuer)
}

export function isTenantId(value: unknown): value is string {
  return typeof value === 'string' && TENANT_ID.test(value)
}

/** Whether this is an address for all tenants, and so the `iss` of no token. */
export function isMultiTenant(issuer: string): boolean {
  return ALL_TENANTS.test(tenantOf(issuer) ?? '')
}

export function tenantOf(issuer: string): string | undefined {
  return ISSUER.exec(issuer)?.[2]
}

/** Where an issuer's metadata is. `{tenantid}` is only a placeholder, and nothing is published under it. */
export function withoutPlaceholder(issuer: string): string {
  return issuer.replace('{tenantid}', 'common')
}

/** Whether `alias`, which names all tenants or a tenant's domain, may be another name for `issuer`. */
export function mayStandFor(alias: string, issuer: string): boolean {
  const [, authority, tenant] = ISSUER.exec(alias) ?? []
  return authority !== undefined && authority === ISSUER.exec(issuer)?.[1] && !isTenantId(tenant)
}

/** Whether `iss` is the issuer that metadata publishes, with any tenant's id in place of `{tenantid}`. */
export function isIssuedBy(published: string, iss: string): boolean {
  const tenant = tenantOf(iss)
  return isTenantId(tenant) ? published.replace('{tenantid}', tenant) === iss : published === iss && !iss.includes('{')
}
