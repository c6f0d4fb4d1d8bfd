import * as z from 'zod';
import { parseDuration } from '../../model/duration.js';

// Scalars arrive as the text that was typed. Each schema here reads that text, and tells editors what YAML would
// make of it. Every error message is what was expected, in words that follow "must be".

export const text = z.string('text').meta({ type: ['string', 'number', 'boolean'] });

/** Text that `read` understands, which gives undefined for any other. */
export function reading<Value>(
  expected: string,
  read: (text: string) => Value | undefined,
): z.ZodType<Value, string> {
  return z.string(expected).transform((typed, context) => {
    const value = read(typed);
    if (value === undefined) context.addIssue({ code: 'custom', message: expected, input: typed });
    return value ?? z.NEVER;
  });
}

export const number = reading('a number', (typed) =>
  /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(typed) ? Number(typed) : undefined,
).meta({ type: 'number' });

export const readInteger = (typed: string): number | undefined =>
  /^[-+]?\d+$/.test(typed) && Number.isSafeInteger(Number(typed)) ? Number(typed) : undefined;

export const integer = reading('a whole number', readInteger).meta({ type: 'integer' });

export const positiveInteger = reading('a whole number above 0', (typed) =>
  Number(typed) > 0 ? readInteger(typed) : undefined,
).meta({ type: 'integer', minimum: 1 });

export const boolean = reading('true or false', (typed) =>
  /^(true|yes|on)$/i.test(typed) ? true : /^(false|no|off)$/i.test(typed) ? false : undefined,
).meta({ type: 'boolean' });

export function readDuration(typed: string): number | undefined {
  try {
    return parseDuration(typed);
  } catch {
    return undefined;
  }
}

const A_TIME = 'a time from 1ms to 24d, such as 30s or 5m';

export const duration = reading(A_TIME, readDuration).meta({ type: ['string', 'number'] });

export const timeLimit = reading(`none, or ${A_TIME}`, (typed) =>
  typed === 'none' ? Infinity : readDuration(typed),
).meta({ type: ['string', 'number'] });

export const absolutePath = z.string('a path').regex(/^\//, 'a path that starts with /');

export const accountName = reading('the name of one account', (typed) =>
  /^[^\s:,]([^\p{Cc}:,]*[^\s:,])?$/u.test(typed) ? typed : undefined,
);

export function oneOf<const Words extends readonly string[]>(words: Words): z.ZodType<Words[number], string> {
  return z.enum(words, `one of ${words.join(', ')}`);
}

export function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item, 'a list, such as [a, b]');
}

const A_MAPPING = 'a mapping, such as { key: value }';

export function mapOf<Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value, A_MAPPING);
}

/** A mapping with only these keys. For any other, the message lists them. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(', ');
  return z.strictObject(shape, { error: ({ code }) => (code === 'unrecognized_keys' ? known : A_MAPPING) });
}
