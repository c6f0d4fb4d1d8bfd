/**
 * Joins lines into records: a container's partial lines, the lines of `multiline`, and CSV's quoted line breaks.
 *
 * A deadline may cut a step off anywhere, so each gives a new `Held` and changes nothing. A step ends at most one
 * record, which must be taken out before the next. A line that ends the record before it is therefore offered again.
 */
import * as z from 'zod/mini';
import { MAX_LINE_BYTES } from '../../lines/splitter.js';
import { count } from '../../model/shape.js';
import { compilePattern } from '../fields/pattern.js';
import { endsInQuotes, separatorOf } from '../formats/csv.js';
import { REST_OF_RECORD } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { WRAPPER, type Wrapper } from './containers.js';
import { TOO_LONG } from './records.js';
import { lineOf, type Decoding } from './text.js';

export const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_RECORD_BYTES = MAX_LINE_BYTES;
const MAX_RECORD_LINES = 10_000;
const DEFAULT_TIMEOUT_MS = 1000;
/** Enough to recognise a record that will not be read. */
const SAMPLE_LENGTH = 256;

const part = z.object({
  text: z.string(),
  lines: count,
  /** Its size in the input, or under `unwrap` as JSON. */
  bytes: count,
  envelope: z.optional(z.record(z.string(), z.string())),
  /** The container's time for its last line, where that is not its first. */
  lastTime: z.optional(z.string()),
  /** Why it is abandoned. */
  fault: z.optional(z.string()),
  /** Why it is no record. */
  miss: z.optional(z.string()),
});
const byStream = z.readonly(z.array(z.nullable(part)).check(z.length(2)));
const held = z.object({ partial: byStream, open: byStream, ended: z.nullable(part) });

/** A line, a record, or the start of either. */
export type Part = Readonly<z.infer<typeof part>>;
/** The unfinished line and the open record of each stream, and the record that is next to be read. */
export type Held = Readonly<z.infer<typeof held>>;

export interface Step {
  readonly held: Held;
  readonly isTaken: boolean;
}

const NONE = [null, null] as const;
const NOTHING_HELD: Held = { partial: NONE, open: NONE, ended: null };
/** Stays open after a record was abandoned, to take its further lines. */
const REST: Part = { text: '', lines: 0, bytes: 0, fault: REST_OF_RECORD };

export function joinsLines({ unwrap, multiline, format, parse }: ExtractionSpec): boolean {
  return unwrap !== undefined || multiline !== undefined || (format === 'csv' && parse === undefined);
}

export class Joiner {
  /** Whether all of the output is one record, so that lines can be added many at a time. */
  readonly takesAll: boolean;
  readonly #wrapper: Wrapper | undefined;
  readonly #continues: (line: string) => boolean;
  readonly #staysOpen: (line: string, wasOpen: boolean) => boolean;

  constructor(
    private readonly spec: ExtractionSpec,
    private readonly decoding: Decoding,
  ) {
    const { unwrap, multiline, format, parse } = spec;
    const { start, continues } =
      typeof multiline === 'object' ? multiline : { start: undefined, continues: undefined };
    const regex = compilePattern(start ?? continues ?? '');
    const isCsv = format === 'csv' && parse === undefined;
    this.takesAll = multiline === 'all';
    this.#wrapper = unwrap && WRAPPER[unwrap];
    this.#continues = (line) => regex.test(line) === (start === undefined);
    this.#staysOpen = (line, wasOpen) =>
      multiline !== undefined || (isCsv && endsInQuotes(line, wasOpen, separatorOf(spec)));
  }

  /** The line's text is still bytes, one to a character. */
  add(held: Held, line: Part): Step {
    const wrapper = this.#wrapper;
    const { decode, uncolour } = this.decoding;
    if (!wrapper) return this.#join(held, 0, { ...line, text: uncolour(decode(line.text)) });
    const inner = line.fault ? undefined : wrapper.unwrap(wrapper.holdsBytes ? line.text : decode(line.text));
    if (!inner) {
      const text = decode(line.text.slice(0, SAMPLE_LENGTH));
      return { held: { ...held, ended: { ...line, text, miss: wrapper.miss } }, isTaken: true };
    }
    const { text, isPartial, envelope } = inner;
    const stream = envelope.stream === 'stderr' ? 1 : 0;
    const other = 1 - stream;
    if (this.#hasTimedOut(held, other, envelope.time)) return endOpen(held, other);
    const piece = { text, lines: 1, bytes: Buffer.byteLength(JSON.stringify(text)), envelope };
    // What waits for a stream shares one limit, as all of it is saved with every position.
    const room = MAX_RECORD_BYTES - (isPartial ? (held.open[stream]?.bytes ?? 0) : 0);
    const whole = this.#concat(held.partial[stream], '', piece, room);
    if (!isPartial) return this.#join(held, stream, this.#finished(whole));
    return { held: { ...held, partial: put(held.partial, stream, whole) }, isTaken: true };
  }

  /** A step towards holding nothing, or undefined once that is so. With a `fault`, no regex runs. */
  end(held: Held, fault?: string): Held | undefined {
    for (const stream of [0, 1]) {
      const [partial, open] = [held.partial[stream], held.open[stream]];
      if (partial)
        return this.#join(held, stream, fault ? { ...partial, fault } : this.#finished(partial)).held;
      if (open) return endOpen(held, stream).held;
    }
    return undefined;
  }

  /** Only `multiline` has no mark for a record's end. The rest of a partial line or a quoted cell is sure to come. */
  timeoutMs({ partial, open }: Held): number | undefined {
    const { multiline } = this.spec;
    if (typeof multiline !== 'object' || partial.some(Boolean) || !open.some(Boolean)) return undefined;
    return multiline.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /** What is held is read again after a restart, unless the lines of two streams may be mixed in it. */
  uncountedBytes({ open, ended }: Held): number {
    return this.#wrapper ? 0 : (open[0]?.bytes ?? 0) + (ended?.bytes ?? 0);
  }

  save(held: Held): Held | undefined {
    if (this.#wrapper) return [held.ended, ...held.open, ...held.partial].some(Boolean) ? held : undefined;
    const isInRest = (held.ended ?? held.open[0])?.fault === REST_OF_RECORD;
    return isInRest ? { ...NOTHING_HELD, open: [REST, null] } : undefined;
  }

  /** `saved` may be from other rules. */
  restore(saved: unknown): Held {
    const restored = held.safeParse(saved).data;
    const fits = this.#wrapper || (this.spec.multiline && restored?.open[0]?.lines === 0);
    return restored && fits ? (this.save(restored) ?? NOTHING_HELD) : NOTHING_HELD;
  }

  /** The file is never silent while the other stream is busy, so a stream's silence is told by the container's clock. */
  #hasTimedOut({ partial, open }: Held, stream: number, now: string | undefined): boolean {
    const { multiline } = this.spec;
    const last = lastTimeOf(open[stream]);
    if (!last || !now || partial[stream] || typeof multiline !== 'object') return false;
    return Date.parse(now) - Date.parse(last) > (multiline.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  }

  #finished(line: Part): Part {
    const { decode, uncolour } = this.decoding;
    return { ...line, text: uncolour(lineOf(this.#wrapper?.holdsBytes ? decode(line.text) : line.text)) };
  }

  #join(held: Held, stream: number, line: Part): Step {
    const open = held.open[stream];
    if (open && !this.takesAll && (line.fault || !this.#continues(line.text))) return endOpen(held, stream);
    const record = this.#concat(open, '\n', line, this.takesAll ? MAX_OUTPUT_BYTES : MAX_RECORD_BYTES);
    const staysOpen = !record.fault && this.#staysOpen(line.text, Boolean(open));
    const next = staysOpen ? record : record.fault && this.spec.multiline ? REST : null;
    const partial = put(held.partial, stream, null);
    return {
      held: { partial, open: put(held.open, stream, next), ended: staysOpen ? null : record },
      isTaken: true,
    };
  }

  #concat(first: Part | null | undefined, glue: string, next: Part, room: number): Part {
    const lines = (first?.lines ?? 0) + next.lines;
    const bytes = (first?.bytes ?? 0) + next.bytes;
    // A line may be a byte over, for its newline.
    const isOver = bytes > room + 1 || (lines > MAX_RECORD_LINES && !this.takesAll);
    const fault = first?.fault ?? next.fault ?? (isOver ? TOO_LONG : undefined);
    const { text, envelope } = first ?? next;
    if (fault) return { text: text.slice(0, SAMPLE_LENGTH), lines, bytes, fault };
    return first
      ? { text: text + glue + next.text, lines, bytes, envelope, lastTime: lastTimeOf(next) }
      : next;
  }
}

const lastTimeOf = (part: Part | null | undefined): string | undefined =>
  part?.lastTime ?? part?.envelope?.time;

function endOpen(held: Held, stream: number): Step {
  return {
    held: { ...held, open: put(held.open, stream, null), ended: held.open[stream] ?? null },
    isTaken: false,
  };
}

function put(parts: Held['open'], stream: number, part: Part | null): Held['open'] {
  if (parts[stream] === part) return parts;
  return stream === 0 ? [part, parts[1] ?? null] : [parts[0] ?? null, part];
}
