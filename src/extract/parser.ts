/**
 * Lines in, deltas out, with no totals and no I/O. One `Parser` holds one command's rules; each run or followed file
 * feeds it through an `Input` of its own.
 *
 *     const input = parser.open();
 *     new LineSplitter(input.push).push(chunk);
 *     while (input.work()) if (parser.isFull) store.apply(parser.takeDelta());
 *     store.apply(parser.takeDelta());
 *
 * Between any two calls, the deltas so far cover exactly each input's `countedBytes`.
 */
import { DeltaBuilder, type Delta } from '../series/delta.js';
import { tableAtStart, tableMidway } from './formats/table.js';
import { Input, type SliceReceiver } from './input.js';
import { LineReader } from './reader.js';
import type { Reading } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';

export interface ParserOptions {
  /** Sees the lines of inputs as they are counted. */
  readonly inspect?: SliceReceiver;
  /** What the deltas of earlier parsers left in `remembered`. */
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
  readonly #reader: LineReader;

  /** The spec must have passed `checkSpec`. */
  constructor(
    private readonly spec: ExtractionSpec,
    private readonly options: ParserOptions = {},
  ) {
    this.#delta = new DeltaBuilder(spec.metrics);
    this.#reader = new LineReader(spec, this.#delta);
  }

  /** Whether the delta must be taken before more work is done. */
  get isFull(): boolean {
    return this.#delta.isFull;
  }

  takeDelta(): Delta {
    return this.#delta.take();
  }

  open({ midway, state }: Opening = {}): Input {
    const { inspect } = this.options;
    const table = midway ? tableMidway(this.spec, state) : tableAtStart(this.spec, state);
    return new Input(this.#reader, table, {
      wants: inspect?.wants,
      receive(slice) {
        slice.count();
        inspect?.receive(slice);
      },
    });
  }

  /** An input whose lines are only read, for `import` to count in the order of their times. */
  openForReading(receive: (reading: Reading) => void): Input {
    return new Input(this.#reader, tableAtStart(this.spec), {
      wants: () => true,
      receive: (slice) => {
        for (const reading of slice.readings()) receive(reading);
        if (this.isFull) this.takeDelta();
      },
    });
  }
}
