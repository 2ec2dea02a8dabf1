// Says in the words of OpenAPI 3 what a document of version 2.0 says in its own.
import { formatOf } from './media-types.ts'
import { type Data, listOf, objectOf, textOf } from './values.ts'

const DELIMITED: Data = { ssv: 'spaceDelimited', pipes: 'pipeDelimited', tsv: 'tabDelimited' }

/** The operation with the `parameters`, `requestBody` and `servers` of version 3. `parameters` holds no reference. */
export function upgraded(operation: Data, parameters: Data[], document: Data, documentUrl: URL | undefined): Data {
  const consumes = listOf(operation.consumes ?? document.consumes).filter((type) => typeof type === 'string')
  const body = parameters.find((parameter) => parameter.in === 'body')
  const fields = parameters.filter((parameter) => parameter.in === 'formData')
  return {
    ...operation,
    parameters: parameters.filter((one) => one.in !== 'body' && one.in !== 'formData').map(upgradedParameter),
    requestBody: body ? wholeBody(body, consumes) : fields.length > 0 ? formBody(fields, consumes) : undefined,
    servers: [{ url: serverUrl(listOf(operation.schemes ?? document.schemes), document, documentUrl) }],
  }
}

function upgradedParameter(parameter: Data): Data {
  return { ...parameter, ...styleOf(parameter), schema: parameter.schema ?? parameter }
}

function styleOf({ collectionFormat = 'csv' }: Data): Data {
  return { style: DELIMITED[String(collectionFormat)], explode: collectionFormat === 'multi' }
}

function wholeBody({ schema, required, description }: Data, consumes: string[]): Data {
  const types = consumes.length > 0 ? consumes : ['application/json']
  return { required, description, content: Object.fromEntries(types.map((type) => [type, { schema }])) }
}

function formBody(fields: Data[], consumes: string[]): Data {
  const formats = consumes.map(formatOf)
  const hasFile = fields.some(({ type, items }) => type === 'file' || objectOf(items).type === 'file')
  const isMultipart = hasFile || (formats.includes('multipart') && !formats.includes('form'))
  const required = fields.filter((field) => field.required === true).map(({ name }) => name)
  const media = {
    schema: { type: 'object', properties: Object.fromEntries(fields.map((field) => [field.name, field])), required },
    encoding: Object.fromEntries(fields.map((field) => [field.name, field.type === 'array' ? styleOf(field) : {}])),
  }
  const type = isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded'
  return { required: required.length > 0, content: { [type]: media } }
}

function serverUrl(schemes: unknown[], { host, basePath }: Data, documentUrl: URL | undefined): string {
  const path = (textOf(basePath) ?? '').replace(/^\/*/, '/')
  const authority = textOf(host)
  if (!authority) return path
  if (authority.includes('://')) return authority + path
  const isPlain = schemes.length > 0 ? !schemes.includes('https') : documentUrl?.protocol === 'http:'
  return `${isPlain ? 'http' : 'https'}://${authority}${path}`
}
