import { messageOf } from '../model/errors.js';
import { printable } from '../model/text.js';
import { buildProgram } from './program.js';

/** What Node gives a module whose `await` never ends, as when a question's input is closed. */
const UNFINISHED = 13;
const noteUnfinished = (): void => void (process.exitCode ??= UNFINISHED);
process.once('beforeExit', noteUnfinished);

buildProgram(process.argv[2])
  .then((program) => program.parseAsync())
  .catch((error: unknown) => {
    process.stderr.write(`pcp-pipe: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
    process.exitCode = 1;
  })
  .finally(() => process.off('beforeExit', noteUnfinished));
