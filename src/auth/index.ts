export type { AuthPolicy, Verdict } from '../http/auth-policy.ts'
export type { ScopeHierarchy } from './scopes.ts'
export { type JwtOptions, jwt } from './server/jwt.ts'
export { anonymous, type BasicOptions, type BearerOptions, basic, bearer, type Verified } from './server/policies.ts'
