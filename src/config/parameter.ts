import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { finishesWithin } from '../extract/deadline.js';
import { compileWholeValue } from '../extract/fields/pattern.js';
import type { Parameter } from './command.js';

export const MAX_VALUE_BYTES = 4096;
const PATTERN_DEADLINE_MS = 250;

const PLAIN_WORD = /^[A-Za-z0-9][\w.-]*$/;
// Control characters other than a tab, line separators, and halves of a character.
const FORBIDDEN = /(?!\t)[\p{Cc}\p{Cs}\u2028\u2029]/u;

/** What a parameter takes, as words that follow "accepts". */
export function describeAccepted({ type, choices, pattern, min = 0, max, under }: Parameter): string {
  if (choices) return `one of ${choices.join(', ')}`;
  const matching = pattern === undefined ? '' : ` matching ${pattern}`;
  if (type === 'path') return `an existing path under ${under}${matching}`;
  if (type === 'integer') {
    return `an integer ${max === undefined ? `of ${min} or more` : `from ${min} to ${max}`}${matching}`;
  }
  return matching ? `text${matching}` : 'a letter or digit, then letters, digits, ".", "_" and "-"';
}

/**
 * The first of these values that is refused, and why, as words that follow "the value". They share one deadline,
 * since a regular expression can backtrack without end.
 */
export function firstFault(
  values: readonly (readonly [Parameter, string])[],
): { index: number; fault: string } | undefined {
  let index = 0;
  const find = (): ReturnType<typeof firstFault> => {
    for (const [parameter, value] of values) {
      const fault = faultIn(parameter, value);
      if (fault) return { index, fault };
      index++;
    }
    return undefined;
  };
  if (values.every(([{ pattern }]) => pattern === undefined)) return find();
  try {
    let found: ReturnType<typeof find>;
    if (finishesWithin(PATTERN_DEADLINE_MS, () => (found = find()))) return found;
  } catch {
    // A regex can run out of stack before it runs out of time.
  }
  return { index: Math.min(index, values.length - 1), fault: 'takes too long to match' };
}

function faultIn(parameter: Parameter, value: string): string | undefined {
  const { type, choices, pattern } = parameter;
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) return `is over ${MAX_VALUE_BYTES} bytes`;
  if (FORBIDDEN.test(value)) return 'holds a newline, a NUL or another control character';
  if (choices && !choices.includes(value)) return 'is not a choice';
  if (type === 'integer') {
    const fault = faultInInteger(parameter, value);
    if (fault) return fault;
  } else if (!choices && value.startsWith('-')) {
    return 'starts with "-"';
  }
  if (pattern === undefined) {
    return type !== 'string' || choices || PLAIN_WORD.test(value) ? undefined : 'does not fit';
  }
  // Otherwise nginx/../auth.log would pass for nginx/.*
  if (type === 'path' && value.split('/').includes('..')) return 'holds ".."';
  return compileWholeValue(pattern).test(value) ? undefined : 'does not fit';
}

/** What the program gets for a value with no fault. Undefined for a path that is missing or leaves its folder. */
export async function canonicalValue(parameter: Parameter, value: string): Promise<string | undefined> {
  // A program might read 010 as octal, and so as another number than the one that was checked.
  if (parameter.type === 'integer' && !parameter.choices) return String(Number(value));
  if (parameter.under === undefined) return value;
  try {
    const folder = await realpath(parameter.under);
    const named = resolve(parameter.under, value);
    // Nothing outside is looked up, so that a refusal tells nothing of what exists there.
    if (!isWithin(resolve(parameter.under), named) && !isWithin(folder, named)) return undefined;
    const real = await realpath(named);
    return isWithin(folder, real) && !FORBIDDEN.test(real) && !real.includes('\ufffd') ? real : undefined;
  } catch {
    return undefined;
  }
}

const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

function faultInInteger({ min, max = Infinity, choices }: Parameter, value: string): string | undefined {
  if (!/^-?\d+$/.test(value)) return 'is not an integer';
  // A negative number looks like an option, so it has to be asked for.
  const lowest = min ?? (choices ? -Infinity : 0);
  const number = Number(value);
  return Number.isSafeInteger(number) && number >= lowest && number <= max ? undefined : 'is out of range';
}
