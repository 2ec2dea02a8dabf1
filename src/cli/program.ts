// The command line's grammar and help. Each command's code is loaded when it runs, so that all of them start quickly.
import { Command, InvalidArgumentError, Option } from 'commander'
import { VERSION } from '../client/version.ts'
import { PROTOCOL_VERSIONS } from '../protocol/revisions.ts'
import type { CommandModule, Options } from './command.ts'
import { reportFailure, usage } from './failure.ts'

const TARGETS = `
TARGET is a URL, a module that default-exports a registry, a host's config file
such as mcp.json, or an OpenAPI document. For any other stdio server, leave it
out and end the line with: -- command args`

const ARGUMENTS = `
An ARG is name=value, name:=JSON, a JSON object, @file.json, or - for JSON on
stdin. In a terminal, what is missing is asked for.`

const EXITS = `
Exit codes:
  0 done    1 the server or its tool reported an error    2 wrong usage or input
  3 no usable answer    4 no such name    5 not authorized    130 interrupted`

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  pipit ${line}`).join('\n')}`
}

/** Runs the command that `argv` names. */
export async function program(argv: string[]): Promise<void> {
  const pipit = new Command('pipit')
    .description('Serve any MCP server, or try it from the terminal.')
    .version(VERSION, '-v, --version')
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/ ?\[options]/, '')}` })
    .configureOutput({ outputError: (text) => reportFailure(usage(text.replace(/^error: /, ''))) })
    .addHelpText('after', TARGETS)
    .addHelpText(
      'after',
      examples(
        'serve registry.js --watch',
        'list localhost:3000/mcp',
        'call localhost:3000/mcp add a=20 b=22',
        'complete review language ru -- node server.js',
      ),
    )
    .addHelpText('after', EXITS)

  const afterDashes = argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : []

  pipit
    .command('init')
    .usage('NAME')
    .description('make a TypeScript project with a tool, a completing prompt and a test')
    .argument('<NAME>')
    .option('--no-install', 'leave out "npm install"')
    .action(async (name, options) => (await import('./init.ts')).init(name, options))

  const serve = pipit
    .command('serve')
    .usage('TARGET [options]')
    .description('serve the target over HTTP with the web console, or on stdio')
    .argument('[operands...]')
    .option('-p, --port <number>', 'the port on 127.0.0.1; 0 picks a free one (default: 3000)', port)
    .option('-w, --watch', 'restart when a module or one of its imports changes')
    .addOption(
      new Option('--stdio', 'serve on stdin and stdout, for a host that starts it').conflicts(['port', 'watch']),
    )
    .option('--share', 'give all callers one connection or process, not one each')
  reaching(serve)
    .addHelpText(
      'after',
      examples(
        'serve registry.ts --port 8080 --watch',
        'serve mcp.json',
        'serve -- node server.js',
        'serve https://crm.example/mcp --stdio',
      ),
    )
    .action(async (words, options) => (await import('./serve/serve.ts')).serve(words, afterDashes, options))

  const clientCommand = (name: string, operands: string, load: () => Promise<CommandModule>): Command =>
    reaching(
      pipit
        .command(name)
        .usage(`TARGET ${operands} [options]`)
        .argument('[operands...]')
        .option('--json', "print the server's result as JSON"),
    ).action(async (words: string[], options: Options) => {
      const [{ run }, command] = await Promise.all([import('./run.ts'), load()])
      await run(command, words, afterDashes, options)
    })
  const itemCommand: typeof clientCommand = (...declaration) =>
    clientCommand(...declaration)
      .option('-a, --ask', 'ask for optional arguments too')
      .option('--raw', 'write exact text or bytes to a pipe')
      .addHelpText('after', ARGUMENTS)

  clientCommand('list', '[KIND]', () => import('./commands/list.ts'))
    .description('list tools, prompts, resources and templates, or one KIND of them')
    .addHelpText('after', examples('list localhost:3000/mcp', 'list tools --json -- node server.js'))

  itemCommand('call', 'TOOL [ARG...]', () => import('./commands/call.ts'))
    .description('call a tool')
    .addHelpText(
      'after',
      examples('call localhost:3000/mcp add a=20 b=22', `call add '{"a":20,"b":22}' -- node server.js`),
    )

  itemCommand('read', 'URI [ARG...]', () => import('./commands/read.ts'))
    .description('read a resource, by its URI or by a template and its variables')
    .addHelpText(
      'after',
      examples(
        'read registry.js deploy://regions/eu-west',
        `read registry.js 'deploy://regions/{region}' region=eu-west`,
      ),
    )

  itemCommand('prompt', 'NAME [ARG...]', () => import('./commands/prompt.ts'))
    .description('get a prompt')
    .addHelpText('after', examples('prompt localhost:3000/mcp review language=rust', 'prompt review -- node server.js'))

  clientCommand('complete', 'REF ARGUMENT [TEXT]', () => import('./commands/complete.ts'))
    .description('print suggestions for an argument of a tool, prompt or template, one a line')
    .addHelpText(
      'after',
      "\nREF is a tool's or prompt's name, or a template. Its other arguments may follow as name=value.",
    )
    .addHelpText(
      'after',
      examples(
        'complete localhost:3000/mcp review language ru',
        `complete registry.js 'deploy://regions/{region}' region eu`,
        'complete plan_trip city por country=Portugal -- node server.js',
      ),
    )

  clientCommand('events', 'NAME [ARG...]', () => import('./commands/events.ts'))
    .description("follow a type of event, and print each one's data as a line of JSON")
    .option('-a, --ask', 'ask for optional arguments too')
    .option('--cursor <cursor>', 'resume after an event, whose cursor --json prints')
    .option('-n, --count <number>', 'stop after so many events', count)
    .addHelpText('after', ARGUMENTS)
    .addHelpText('after', examples('events localhost:3000/mcp incident.created service=db'))

  pipit
    .command('logout')
    .usage('URL')
    .description('forget the sign-in that is kept for a server')
    .argument('<URL>')
    .action(async (url) => (await import('./sign-in.ts')).logout(url))

  await pipit.parseAsync(argv, { from: 'user' })
}

/** Adds the flags that say how a server is reached. */
function reaching(command: Command): Command {
  return command
    .option('-H, --header <header>', 'send "Name: value" with each request; may be repeated', collect)
    .addOption(new Option('--protocol <revision>', 'speak only this revision').choices(PROTOCOL_VERSIONS))
    .option('--timeout <seconds>', 'how long the server may stay silent (default: 60)', seconds)
    .option('--client-id <id>', 'sign in as this registered OAuth client')
    .option('--issuer <url>', 'sign in only at this issuer, as Entra ID and Cognito need')
    .option('--base-url <url>', "where an OpenAPI document's API is (default: its first server)")
    .option('--credential <name=secret>', 'for a security scheme of an OpenAPI document; may be repeated', collect)
    .addHelpText('after', TARGETS)
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('Give a number from 0 to 65535.')
}

function count(text: string): number {
  if (/^0*[1-9]\d*$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number above zero.')
}

function seconds(text: string): number {
  const value = Number(text.replace(/s$/, ''))
  if (value > 0) return value
  throw new InvalidArgumentError('Give a number of seconds.')
}
