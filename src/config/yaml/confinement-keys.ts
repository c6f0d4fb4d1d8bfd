import * as z from 'zod';
import { CAPABILITIES } from '../../os/capabilities.js';
import { keys, listOf, readDuration, reading, readInteger } from './scalars.js';

// Below this, not even a shell can load.
const MIN_MEMORY_BYTES = 1 << 20;
const NICE = { minimum: -20, maximum: 19 };

const A_CAPABILITY = 'a name from "man capabilities", such as net_raw';

/** `CAP_NET_RAW`, as the manual and systemd spell it, is `net_raw`. */
const capability = z
  .string(A_CAPABILITY)
  .transform((typed) => typed.toLowerCase().replace(/^cap_/, ''))
  .pipe(z.enum(CAPABILITIES, A_CAPABILITY))
  .meta({ examples: CAPABILITIES });

const memory = reading('a size of 1m or more, such as 512m or 2g', (typed) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:ib)?)?$/.exec(typed.toLowerCase()) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit));
  return bytes >= MIN_MEMORY_BYTES && Number.isSafeInteger(bytes) ? bytes : undefined;
}).meta({ type: ['string', 'integer'] });

const cpu = reading('a time in whole seconds, such as 30s or 5m', (typed) => {
  const seconds = (readDuration(typed) ?? NaN) / 1000;
  return Number.isInteger(seconds) ? seconds : undefined;
}).meta({ type: ['string', 'integer'] });

const nice = reading(`a whole number from ${NICE.minimum} to ${NICE.maximum}`, (typed) =>
  Number(typed) >= NICE.minimum && Number(typed) <= NICE.maximum ? readInteger(typed) : undefined,
).meta({ type: 'integer', ...NICE });

export const confinementKeys = {
  capabilities: listOf(capability).describe(
    'The command has exactly these, and can gain no other. [] means none.',
  ),
  limits: keys({
    memory: memory.describe('The most data that a process may hold, such as 512m'),
    cpu: cpu.describe('The CPU time after which a process is ended, such as 30s'),
    nice: nice.describe('The priority, from -20 (first) to 19 (last)'),
  })
    .partial()
    .describe("What each of the command's processes is held to"),
};
