#!/usr/bin/env node
import { messageOf } from '../model/errors.js';
import { printable } from '../model/text.js';
import { buildProgram } from './program.js';

try {
  await (await buildProgram(process.argv[2])).parseAsync();
} catch (error) {
  process.stderr.write(`pcp-pipe: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
  process.exitCode = 1;
}
