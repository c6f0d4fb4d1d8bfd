import { messageOf } from '../model/errors.js';
import { printable } from '../model/text.js';
import { buildProgram } from './program.js';

buildProgram(process.argv[2])
  .then((program) => program.parseAsync())
  .catch((error: unknown) => {
    process.stderr.write(`pcp-pipe: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
    process.exitCode = 1;
  });
