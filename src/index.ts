export * from './client/index.ts'
export { httpSender } from './client/transports/http/http-sender.ts'
export type { HttpRequest, HttpResponse, HttpSender } from './client/transports/http/sender.ts'
export {
  type Choice,
  type Choices,
  type ChoicesCaller,
  type ChoicesOptions,
  choices,
  type KeyedChoicesOptions,
  type Match,
  type Matches,
  type Resolution,
  type Suggestion,
  type TitledValue,
} from './completion/choices.ts'
export { fold } from './completion/fold.ts'
export { matchedRanges } from './completion/ranges.ts'
export type { AuthHost, AuthPolicy } from './http/auth-policy.ts'
export { type FetchExtras, type FetchHandler, fetchHandler } from './http/fetch.ts'
export type { HttpOptions } from './http/options.ts'
export type { HttpRoute } from './http/routes.ts'
export { type PublicFetch, type PublicFetchOptions, publicFetch, UnsafeUrlError } from './network/public-fetch.ts'
export type { Connectable, Connection, Receiver } from './protocol/connection.ts'
export type { Declared, DeclaredKind, Declares } from './protocol/declared.ts'
export { ErrorCode, ProtocolError } from './protocol/errors.ts'
export type * from './protocol/input.ts'
export { canonical as canonicalJson, readJson, writeJson } from './protocol/json.ts'
export type { JsonRpcError, JsonRpcMessage, RequestId } from './protocol/messages.ts'
export { type MirroredParam, mirroredParams } from './protocol/mirrored-headers.ts'
export type { Principal } from './protocol/principal.ts'
export { PROTOCOL_VERSIONS, type ProtocolVersion } from './protocol/revisions.ts'
export type * from './protocol/types.ts'
export { type Awaitable, andThen } from './runtime/awaitable.ts'
export { fromBase64, Gathered, toBase64 } from './runtime/bytes.ts'
export { FairLimit } from './runtime/fair-limit.ts'
export { checkOptions, type OptionNames } from './runtime/options.ts'
export { redact } from './runtime/redact.ts'
export { inSlices, type Work } from './runtime/work.ts'
export {
  type Compiled,
  compileInput,
  compileOutput,
  type InputOf,
  type JsonSchema,
  type Schema,
} from './schema/schema.ts'
export { holds } from './server/catalog/access.ts'
export { checkAccess } from './server/catalog/checks.ts'
export type * from './server/catalog/declarations.ts'
export { perList } from './server/catalog/lists.ts'
export type { AnyEntry, MountOptions } from './server/catalog/mount.ts'
export { definePrompt } from './server/catalog/prompt.ts'
export type {
  Capability,
  Change,
  Entries,
  ExtensionChange,
  Item,
  Kind,
  ListChange,
  Provider,
  ResourceChange,
  Results,
  Transform,
} from './server/catalog/provider.ts'
export { defineResource, type TemplateItem } from './server/catalog/resource.ts'
export { defineTool } from './server/catalog/tool.ts'
export type { ConnectOptions } from './server/connection.ts'
export { assistant, audio, embed, image, link, type Marked, result, text, user } from './server/content.ts'
export type {
  Answer,
  FormQuestion,
  RootsAnswer,
  RootsQuestion,
  SampleAnswer,
  SampleQuestion,
  UrlQuestion,
} from './server/conversation/questions.ts'
export { InputPending, NotFound, ToolError } from './server/errors.ts'
export type { Exchange } from './server/exchange.ts'
export {
  Extension,
  type ExtensionHost,
  type ExtensionOptions,
  type MethodOptions,
  type NotificationOptions,
} from './server/extensions/extension.ts'
export type { Answered, AroundTool, Middleware, Observed, Observer, Operation } from './server/hooks.ts'
export type { Limits } from './server/limits.ts'
export type { Audience, Notifier } from './server/notifications/notifier.ts'
export type { ErrorPattern, ErrorSite, RegistryOptions } from './server/options.ts'
export { type RateLimitOptions, rateLimit } from './server/rate-limit.ts'
export { Registry } from './server/registry.ts'
export type { Delegate } from './server/request/delegate.ts'
export type { RequestRecord } from './server/request/log.ts'
export type { NotificationStream, StreamedNotification } from './server/request/stream.ts'
export type { Transport } from './server/request/transport.ts'
export type { Servable } from './server/server.ts'
export type { Handles, Session } from './server/sessions/session.ts'
export type { Hub, HubEvent, HubListener, HubPage } from './state/hub.ts'
export { MemoryHub } from './state/memory-hub.ts'
export { MemorySessionStore, type MemorySessionStoreOptions } from './state/memory-session-store.ts'
export type { Retention } from './state/retention.ts'
export { type RecordOptions, type SessionStore, type Stored, StoreFullError } from './state/session-store.ts'
