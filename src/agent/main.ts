import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../model/errors.js';
import { printable } from '../model/text.js';
import { OPTIMISE_LATER } from '../os/programs.js';
import { flagParser, type Flags } from './flags.js';

const flags = flagParser().parse().opts<Flags>();

async function serve(): Promise<void> {
  // Loading modules would wake V8's optimiser for Node's own loader, which costs 4 MiB before there is any work.
  for (const flag of ['--no-opt', ...OPTIMISE_LATER]) setFlagsFromString(flag);
  await (await import('./start.js')).startAgent(flags);
  // With room for a whole reply in the pipe to pmcd, the two need not take turns for every 64 KiB of it.
  const { LARGEST_PIPE_BYTES, resizePipe } = await import('../os/descriptors.js');
  resizePipe(1, LARGEST_PIPE_BYTES);
  setFlagsFromString('--opt');
}

try {
  if (flags.check) await (await import('./check-main.js')).checkOnly(flags.config);
  else await serve();
} catch (error) {
  console.error(`pmdapipe: ${printable(messageOf(error))}`);
  process.exit(1);
}
