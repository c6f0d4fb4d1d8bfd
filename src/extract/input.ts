import type { BatchKind } from '../lines/splitter.js';
import type { Slicer } from './deadline.js';
import type { Shortcut } from './fast/shortcut.js';
import type { TableState } from './formats/table.js';
import type { RecordReader } from './reader.js';
import type { Backlog } from './records/backlog.js';
import type { Records } from './records/records.js';
import { looksLikeUtf16 } from './records/text.js';
import type { Origin } from './rows/row.js';
import type { Interest, Slice } from './slice.js';

const UTF_16 = 'the text is UTF-16; convert it first, as with iconv -f UTF-16 -t UTF-8';

export interface SliceReceiver extends Interest {
  /** The slice is lent for the call. */
  receive(slice: Slice): void;
}

/** How many records one call of `work` takes. After a crash they go one by one, so that the guilty one can be skipped. */
export type Pace = 'many' | 'one' | 'skip one';

interface Stages {
  readonly backlog: Backlog;
  readonly records: Records;
  readonly reader: RecordReader;
  readonly shortcut: Shortcut;
  readonly receiver: SliceReceiver;
  readonly slicer: Slicer;
}

/** The lines of one run or one followed file, on their way into a parser's delta. */
export class Input {
  #takenBytes = 0;
  #table: TableState;

  constructor(
    private readonly stages: Stages,
    private readonly origin: Origin,
    table: TableState,
  ) {
    this.#table = table;
  }

  /** Bytes of whole lines that `work` has yet to look at. Stop pushing while this is large. */
  get pendingBytes(): number {
    return this.stages.backlog.size;
  }

  /**
   * Bytes since it was opened that need never be read again. It ends at a line's end, and may wait at the start of an
   * open record. An input that is opened there, with `state`, goes on exactly as this one would.
   */
  get countedBytes(): number {
    return this.#takenBytes - this.stages.records.uncountedBytes;
  }

  /** What the lines before `countedBytes` mean for those after, as data for JSON. It can change while they do not. */
  get state(): unknown {
    const held = this.stages.records.saved;
    const remembered = this.origin.memory?.saved;
    return held || remembered ? { ...this.#table, held, remembered } : this.#table;
  }

  /** While a record is open: the silence after which `endRecord` is due. */
  get recordTimeoutMs(): number | undefined {
    return this.stages.records.timeoutMs;
  }

  /** Ends any record that the lines so far leave open, after its timeout or at their end. `work` then counts it. */
  endRecord(): void {
    this.stages.records.end();
  }

  /** Takes a copy of a batch from a `LineSplitter`. Nothing is read until `work`. */
  readonly push = (bytes: Buffer, kind: BatchKind): void => this.stages.backlog.push(bytes, kind);

  /** Counts records for about 20 ms at most, and says whether any are left. Let the loop turn between calls. */
  work(pace: Pace = 'many'): boolean {
    const { backlog, records, reader, receiver } = this.stages;
    if (backlog.size === 0 && !records.isDue) return false;
    this.stages.shortcut.prepare(backlog.size);
    const slice = reader.begin(pace === 'many' ? Infinity : 1, this.#table, this.origin, receiver);
    if (this.#takenBytes === 0 && looksLikeUtf16(backlog.firstLine().bytes)) slice.warn('encoding', UTF_16);
    const advice = this.stages.slicer.run(
      () => records.fill(slice, pace === 'skip one' ? 'it crashed the worker' : undefined),
      () => slice.isBlameless || records.hasProgressed(slice),
      () => ({ bytes: records.nextBytes, rows: reader.rowsMade }),
    );
    if (advice === 'hopeless') records.giveUp(slice);
    const taken = records.settle(slice);
    reader.settle(slice);
    this.#table = slice.table;
    this.#takenBytes += taken;
    backlog.drop(taken);
    receiver.receive(slice);
    return backlog.size > 0 || records.isDue;
  }
}
