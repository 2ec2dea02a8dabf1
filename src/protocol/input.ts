// What a server may ask of a client in the middle of a request, and the answers.
import type { Fields, MediaContent, Result, Role, TextContent, Tool } from './types.ts'

export interface FormParams {
  mode?: 'form'
  message: string
  requestedSchema: { type: 'object'; properties: Record<string, Fields>; required?: string[] }
}

export interface UrlParams {
  mode: 'url'
  message: string
  url: string
  /** Only in 2025-11-25. */
  elicitationId?: string
}

export type ElicitParams = FormParams | UrlParams

export interface ElicitResult {
  action: 'accept' | 'decline' | 'cancel'
  content?: Fields
}

/** A model's use of a tool, or that tool's result, within a sampled conversation. */
export interface ToolTurn extends Fields {
  type: 'tool_use' | 'tool_result'
  text?: undefined
}

export type SamplingContent = TextContent | MediaContent | ToolTurn

export interface SamplingMessage {
  role: Role
  content: SamplingContent | SamplingContent[]
}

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

export interface SampleResult extends SamplingMessage {
  model: string
  stopReason?: string
}

export interface Root {
  uri: string
  name?: string
}

export type InputRequest =
  | { method: 'elicitation/create'; params: ElicitParams }
  | { method: 'sampling/createMessage'; params: SampleParams }
  | { method: 'roots/list'; params?: Fields }

export interface InputRequiredResult extends Result {
  resultType: 'input_required'
  inputRequests?: Record<string, InputRequest>
  requestState?: string
}
