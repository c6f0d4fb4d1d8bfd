import { Command, InvalidArgumentError, type ParseOptionsResult } from 'commander';
import { parseDuration } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { MAX_DOMAIN } from '../model/ids.js';
import { packageVersion } from '../os/package-info.js';

export interface Flags {
  readonly config?: string;
  readonly domain: number;
  readonly logfile: string;
  /** In bytes. */
  readonly memory: number;
  readonly debug: readonly string[];
  readonly check?: boolean;
  readonly state?: string;
  readonly maxRuns: number;
  readonly maxRunsPerCaller: number;
  /** In milliseconds. */
  readonly stallLimit: number;
}

const MIN_MEMORY_BYTES = 4096;
const SIZE_SUFFIXES = ['b', 'k', 'm', 'g'];
const STOCK_NAMES = new Map([
  ['--log', '--logfile'],
  ['--maxmem', '--memory'],
  ['-?', '--help'],
]);

function size(text: string): number {
  const [, digits, suffix = 'b'] = /^(\d+)([bkmg])?$/.exec(text.toLowerCase()) ?? [];
  const bytes = Number(digits) * 1024 ** SIZE_SUFFIXES.indexOf(suffix);
  if (Number.isSafeInteger(bytes) && bytes >= MIN_MEMORY_BYTES) return bytes;
  throw new InvalidArgumentError(
    `Give at least ${MIN_MEMORY_BYTES} bytes, as a number with an optional b, k, m or g.`,
  );
}

function countUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${max}.`);
  };
}

function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

function addNames(text: string, earlier: string[]): string[] {
  return [...earlier, ...text.toLowerCase().split(',')];
}

/** Also takes the stock agent's names for our flags. */
class FlagParser extends Command {
  override parseOptions(args: string[]): ParseOptionsResult {
    const respell = (arg: string): string => arg.replace(/^[^=]+/, (name) => STOCK_NAMES.get(name) ?? name);
    return super.parseOptions(args.map(respell));
  }
}

export function flagParser(): Command {
  return new FlagParser('pmdapipe')
    .description('The pcp-pipe agent. pmcd starts it; run it by hand only with --check.')
    .version(packageVersion())
    .option('-c, --config <path>', 'a configuration file or folder, in place of the default ones')
    .option('-d, --domain <number>', 'the PCP domain', countUpTo(MAX_DOMAIN), 128)
    .option('-l, --logfile <path>', 'the log; - for stderr', 'pipe.log')
    .option('-m, --memory <size>', 'the most that all queues together hold', size, 2 * 2 ** 20)
    .option('-D, --debug <names>', 'appl0 runs and clients, appl1 access, appl2 configuration', addNames, [])
    .option('-C, --check', 'check the configuration, and exit with 0 or 1')
    .option('--state <folder>', 'where ids, totals and positions are saved (default: $PCP_VAR_DIR/pipe)')
    .option('--max-runs <count>', 'requested runs at once', countUpTo(65_536), 512)
    .option('--max-runs-per-caller <count>', 'requested runs at once for one user', countUpTo(65_536), 256)
    .option(
      '--stall-limit <time>',
      'how long a command may wait for a client that fetches nothing',
      duration,
      60_000,
    );
}
