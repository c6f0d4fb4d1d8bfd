/**
 * Lines in, deltas out, with no totals and no I/O. One `Parser` holds one command's rules; each run or followed file
 * feeds it through an `Input` of its own.
 *
 *     const input = parser.open();
 *     new LineSplitter(input.push).push(chunk);
 *     while (input.work()) if (parser.isFull) store.apply(parser.takeDelta());
 *     store.apply(parser.takeDelta());
 *
 * On the way, `records/` joins lines into records, `formats/` and `fields/` find a record's fields, `rows/` makes rows
 * of them, and each metric's `Rule` notes what a row gives it in a `Slice`, which is then counted into the delta.
 *
 * Between any two calls, the deltas so far cover exactly each input's `countedBytes`.
 */
import { LineSplitter } from '../lines/splitter.js';
import { DeltaBuilder, type Delta, type Roster } from '../series/delta.js';
import { Shortcut } from './fast/shortcut.js';
import { Slicer } from './deadline.js';
import { isObject } from './formats/json.js';
import { tableAtStart, tableMidway, type TableState } from './formats/table.js';
import { Input, type SliceReceiver } from './input.js';
import { RecordReader } from './reader.js';
import { Backlog } from './records/backlog.js';
import { JoinedRecords } from './records/joined-records.js';
import { Joiner, MAX_OUTPUT_BYTES, joinsLines } from './records/joiner.js';
import { LineRecords } from './records/line-records.js';
import { decodingOf, type Decoding } from './records/text.js';
import type { Clock } from './rows/command-rows.js';
import { Memory } from './rows/memory.js';
import type { Reading } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';

const DEFAULT_REMEMBER_MS = 3_600_000;

export interface ParserOptions extends Clock {
  /** Sees the records of inputs as they are counted. */
  readonly inspect?: SliceReceiver;
  /** The processor time that a slow record is judged by. The whole process's would charge it for V8's other threads. */
  readonly cpuMs?: () => number;
  /** What the deltas of earlier parsers left in `remembered`, oldest first. */
  readonly remembered?: Iterable<readonly [key: string, stored: string]>;
}

/** Where an input begins. */
export interface Opening {
  /** The path that a file is followed or given under. */
  readonly file?: string;
  /** Whether earlier lines have been counted or passed over, so that `skip` no longer applies. */
  readonly midway?: boolean;
  /** An earlier input's `state`, which is checked: of this place if `midway`, else of the file before a rotation. */
  readonly state?: unknown;
  /** The beginning of a file that is opened midway, where its header may be. */
  readonly firstBytes?: () => Buffer;
}

export class Parser {
  readonly #delta: DeltaBuilder;
  readonly #reader: RecordReader;
  readonly #shortcut: Shortcut;
  readonly #decoding: Decoding;
  readonly #joiner: Joiner | undefined;
  /** All inputs share it, if `remember` has a key. */
  readonly #memory: Memory | undefined;

  /** The spec must have passed `checkSpec`. */
  constructor(
    private readonly spec: ExtractionSpec,
    private readonly options: ParserOptions = {},
  ) {
    const { remembered = [] } = options;
    this.#delta = new DeltaBuilder(spec.metrics);
    this.#reader = new RecordReader(spec, this.#delta, options);
    this.#shortcut = new Shortcut(spec, this.#reader, this.#delta);
    this.#decoding = decodingOf(spec);
    this.#joiner = joinsLines(spec) ? new Joiner(spec, this.#decoding) : undefined;
    if (spec.remember?.key !== undefined) this.#memory = this.#newMemory(remembered, this.#delta);
    else for (const [key] of remembered) this.#delta.remember(key, null);
  }

  /** Whether the delta must be taken before more work is done. */
  get isFull(): boolean {
    return this.#delta.isFull;
  }

  takeDelta(): Delta {
    return this.#delta.take();
  }

  /** Counts label values that are not on the roster as `overflow`, as the store would. It only saves work. */
  keepTo(roster: Roster): void {
    this.#delta.keepTo(roster);
  }

  open(opening: Opening = {}): Input {
    const { inspect } = this.options;
    return this.#open(opening, {
      wanted: inspect?.wanted,
      explains: inspect?.explains,
      receive(slice) {
        slice.count();
        inspect?.receive(slice);
      },
    });
  }

  /** An input whose records are only read, for `import` to count in the order of their times. */
  openForReading(receive: (reading: Reading) => void, opening: Opening = {}): Input {
    return this.#open(opening, {
      wanted: () => Infinity,
      receive: (slice) => {
        for (const reading of slice.readings()) receive(reading);
        if (this.isFull) this.takeDelta();
      },
    });
  }

  #open(opening: Opening, receiver: SliceReceiver): Input {
    const { file, midway, state } = opening;
    const [reader, joiner] = [this.#reader, this.#joiner];
    const { held, remembered } = midway && isObject(state) ? state : ({} as Record<string, unknown>);
    const backlog = new Backlog(joiner?.takesAll ? MAX_OUTPUT_BYTES : 0);
    const records = joiner
      ? new JoinedRecords(backlog, joiner, reader, this.#shortcut, held)
      : new LineRecords(backlog, this.#decoding, reader, this.#shortcut);
    const memory = this.#memory ?? (this.spec.remember && this.#newMemory([['', remembered]]));
    return new Input(
      {
        backlog,
        records,
        reader,
        receiver,
        shortcut: this.#shortcut,
        slicer: new Slicer(this.options.cpuMs),
      },
      { file, memory },
      this.#tableAt(opening),
    );
  }

  #newMemory(saved: Iterable<readonly [string, unknown]>, delta?: DeltaBuilder): Memory {
    return new Memory((this.spec.remember?.forMs ?? DEFAULT_REMEMBER_MS) / 1000, saved, delta);
  }

  #tableAt({ midway, state, firstBytes }: Opening): TableState {
    if (!midway) return tableAtStart(this.spec, state);
    const table = tableMidway(this.spec, state);
    if (this.spec.format !== 'csv' || table.columns?.length || !firstBytes) return table;
    const columns = this.#headerIn(firstBytes());
    return columns ? { ...table, columns } : table;
  }

  /** The names of a CSV file's columns. No rule but `header` sees these rows. */
  #headerIn(bytes: Buffer): TableState['columns'] {
    const { encoding, unwrap, header, format, separator } = this.spec;
    const input = new Parser({ encoding, unwrap, header, format, separator, metrics: {} }).open();
    const columns = (): TableState['columns'] => (input.state as TableState).columns;
    new LineSplitter(input.push).push(bytes);
    while (input.work() && !columns());
    return columns();
  }
}
