export type { AuthPolicy, Verdict } from '../http/auth-policy.ts'
export {
  type Assertion,
  clientCredentials,
  type EnterpriseOptions,
  enterpriseManaged,
  workloadIdentity,
} from './client/grants.ts'
export { type OAuth, oauth } from './client/oauth.ts'
export type { Grant, GrantRequest, OAuthOptions } from './client/options.ts'
export type { Authorization, TokenStore } from './client/token-store.ts'
export type { PrivateKey } from './client-authentication.ts'
export { fileTokenStore } from './local/file-token-store.ts'
export { OAuthError } from './oauth-error.ts'
export type { ScopeHierarchy } from './scopes.ts'
export { type JwtOptions, jwt } from './server/jwt.ts'
export { anonymous, type BasicOptions, type BearerOptions, basic, bearer, type Verified } from './server/policies.ts'
export type { TokenRefusal } from './server/signed-token.ts'
