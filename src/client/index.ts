export {
  Client,
  type ClientExtension,
  type ClientOptions,
  type ExtensionContext,
  type Listing,
} from './client.ts'
export type { AuthFailure, AuthRequest, ClientAuth } from './client-auth.ts'
export type { Completer, CompleterOptions } from './completer.ts'
export { completedArguments, suggestionsOf } from './completion.ts'
export { ClientError, type ClientErrorCode, isTransient, ServerError } from './errors.ts'
export type { ClientRequest } from './extension.ts'
export { backoffMs } from './operations/backoff.ts'
export type { AskContext, CallOptions, CompleteOptions, ForwardOptions, ServerRequest, Traffic } from './options.ts'
export { allPages } from './requests/pages.ts'
export type { ServerNotification, Subscription } from './subscriptions/subscription.ts'
export type { AnySignature, Signature } from './typed.ts'
