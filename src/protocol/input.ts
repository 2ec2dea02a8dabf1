// What a server may ask of a client in the middle of a request, and the answers.
import type { Fields, MediaContent, Result, Role, TextContent, Tool } from './types.ts'

/** A question that the person answers by filling in a form. */
export interface FormParams {
  mode?: 'form'
  message: string
  requestedSchema: { type: 'object'; properties: Record<string, Fields>; required?: string[] }
}

/** A question that sends the person to a web page. */
export interface UrlParams {
  mode: 'url'
  message: string
  url: string
  /** Only in 2025-11-25. */
  elicitationId?: string
}

/** A question for the person, as it goes over the wire. */
export type ElicitParams = FormParams | UrlParams

/** The person's answer. `content` holds the fields of a form that they accepted. */
export interface ElicitResult {
  action: 'accept' | 'decline' | 'cancel'
  content?: Fields
}

/** A model's use of a tool, or that tool's result, within a sampled conversation. */
export interface ToolTurn extends Fields {
  type: 'tool_use' | 'tool_result'
  text?: undefined
}

/** One block of a message to or from the client's model. */
export type SamplingContent = TextContent | MediaContent | ToolTurn

/** One turn of a conversation with the client's model. */
export interface SamplingMessage {
  role: Role
  content: SamplingContent | SamplingContent[]
}

/** A request for the client's model, as it goes over the wire. */
export interface SampleParams {
  messages: SamplingMessage[]
  maxTokens: number
  systemPrompt?: string
  temperature?: number
  stopSequences?: string[]
  modelPreferences?: Fields
  includeContext?: 'none' | 'thisServer' | 'allServers'
  metadata?: Fields
  tools?: Tool[]
  toolChoice?: { mode?: 'auto' | 'required' | 'none' }
}

/** The reply of the client's model. */
export interface SampleResult extends SamplingMessage {
  model: string
  stopReason?: string
}

/** A folder or file that the client is working in. */
export interface Root {
  uri: string
  name?: string
}

/** One question that a server puts to a client: for the person, for the model, or for the roots. */
export type InputRequest =
  | { method: 'elicitation/create'; params: ElicitParams }
  | { method: 'sampling/createMessage'; params: SampleParams }
  | { method: 'roots/list'; params?: Fields }

/** A modern result that asks questions. The client repeats its request with the answers and `requestState`. */
export interface InputRequiredResult extends Result {
  resultType: 'input_required'
  inputRequests?: Record<string, InputRequest>
  requestState?: string
}
