import { createOption, InvalidArgumentError, type Command, type Option } from 'commander';
import { messageOf } from '../../model/errors.js';
import { printable } from '../../model/text.js';
import { OWN_FAILURE } from '../../client/ending.js';
import { notice } from './render.js';

export function hostOption(): Option {
  // "pcp -h HOST pipe ..." passes its host on in the environment.
  return createOption('-h, --host <host>', 'the pmcd to ask: HOST[:PORT] or unix:SOCKET')
    .env('PCP_HOST')
    .argParser(onlyHost);
}

function onlyHost(host: string, earlier: string | undefined): string {
  if (earlier === undefined || earlier === host) return host;
  throw new InvalidArgumentError(`Give one host; ${printable(earlier)} was given already.`);
}

/** "pcp -a ARCHIVE pipe ..." passes its archive on in the environment, and must not act on a live host instead. */
export function refuseArchive(): void {
  if (process.env.PCP_ARCHIVE)
    throw new Error(
      'this needs a live pmcd, not an archive (-a or $PCP_ARCHIVE); "pcp pipe replay ARCHIVE" shows a recorded run',
    );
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
