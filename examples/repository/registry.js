// Serves the checkout that REPOSITORY names, or else the one that the command is run in:
//   node dist/cli.js call examples/repository/registry.js show_commit
import { repositoryAssistant } from './assistant.js'

export default await repositoryAssistant(process.env.REPOSITORY ?? '.')
