import type { Command, Option } from 'commander';
import { messageOf } from '../../model/errors.js';
import { createOption } from '../commander.js';
import { OWN_FAILURE } from '../../client/ending.js';
import { notice } from './render.js';

export function hostOption(): Option {
  // "pcp -h HOST pipe ..." passes its host on in the environment.
  return createOption('-h, --host <host>', 'the pmcd to ask: HOST[:PORT] or unix:SOCKET').env('PCP_HOST');
}

/** Gives an action whose result is someone else's exit status. Our own failures, usage included, are 125. */
export function exitWithStatusOf<Args extends unknown[]>(
  command: Command,
  action: (...args: Args) => Promise<number>,
): void {
  command
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : OWN_FAILURE))
    .action(async (...args) => {
      try {
        process.exitCode = await action(...(args as Args));
      } catch (error) {
        process.stderr.write(notice(messageOf(error)).data);
        process.exitCode = OWN_FAILURE;
      }
    });
}
