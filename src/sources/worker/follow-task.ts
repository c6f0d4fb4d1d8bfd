import { isDeepStrictEqual } from 'node:util';
import { journalEntry } from '../../extract/records/journal.js';
import { Follower } from '../../follow/follower.js';
import { JournalReader } from '../../follow/journal.js';
import type { Reader, Sink, SinkOpening, Standing } from '../../follow/sink.js';
import { BatchQueue, type Batch } from '../../lines/batch-queue.js';
import { NEWLINE } from '../../lines/splitter.js';
import type { Delta } from '../../series/delta.js';
import type { FollowWork, Order } from './protocol.js';
import { Task, type Progress, type StartOrder } from './task.js';

/** Follows files or the journal. While someone watches, their lines go with the commit that counts them, so none comes twice. */
export class FollowTask extends Task {
  readonly #reader: Reader;
  readonly #isJournal: boolean;
  #watched: Batch[] = [];
  /** Since the last commit, of all lines. */
  #bytes = 0;
  #split = 0;
  #standing: Standing | undefined;

  constructor(order: StartOrder, work: FollowWork) {
    super(order);
    this.#reader = work.journal ? new JournalReader(work, this) : new Follower(work, this);
    this.#isJournal = work.journal !== undefined;
  }

  protected take(order: Order): void {
    if (order.type === 'watch') this.isWatched = order.isWatched;
  }

  override openSink(opening: SinkOpening): Sink {
    const sink = super.openSink(opening);
    const uncounted = new BatchQueue();
    let [pushed, passed] = [0, 0];
    /** An over-long line is counted only at its end, which may never come, so its pieces do not wait for that. */
    let piecesEnd = 0;
    const pass = (counted: number): void => {
      const end = Math.max(counted, piecesEnd, passed);
      // Lines that were pushed before the watching began are not in the queue, and come before all that are.
      this.#watched.push(...uncounted.take(uncounted.size - (pushed - end)));
      this.#bytes += end - passed;
      passed = end;
    };
    const overrides: Pick<Sink, 'push' | 'drain'> = {
      push: (bytes, kind) => {
        sink.push(bytes, kind);
        pushed += bytes.length;
        if (kind === 'piece') piecesEnd = pushed;
        if (this.isWatched || uncounted.size > 0) uncounted.add(bytes, kind);
        else if (kind === 'rest') this.#split++;
        else if (kind === 'tail') this.#bytes++;
      },
      drain: (onCounted) =>
        sink.drain((counted, state) => {
          onCounted(counted, state);
          pass(counted);
          if (this.#watched.length > 0) this.commit('now');
        }),
    };
    return Object.assign(Object.create(sink) as Sink, overrides);
  }

  protected run(): Promise<never> {
    return this.#reader.run();
  }

  protected wake(): void {
    this.#reader.wake();
  }

  protected takeProgress({ counts }: Delta): Progress | undefined {
    const [follow, { standing }] = [this.#reader.takePatch(), this.#reader];
    if (!follow && this.#bytes === 0 && isDeepStrictEqual(standing, this.#standing)) return undefined;
    const batches = this.#watched.splice(0);
    const unwatched = { lines: counts.lines, bytes: this.#bytes, split: this.#split };
    for (const batch of batches) {
      unwatched.lines = Math.max(0, unwatched.lines - linesIn(batch));
      unwatched.bytes -= batch.bytes.length;
    }
    this.#bytes = this.#split = 0;
    this.#standing = standing;
    const shown = this.#isJournal ? batches.flatMap(messagesOf) : batches;
    return {
      follow,
      standing: { ...standing, files: [...standing.files] },
      unwatched,
      watched: shown.map(({ bytes, kind }) => [bytes.length, kind]),
      attached: shown.map(({ bytes }) => bytes),
    };
  }
}

/** Readers get what was logged, not its JSON. An entry that is over the limit is not read. */
function messagesOf({ bytes, kind }: Batch): Batch[] {
  if (kind !== 'lines') return [];
  const entries = bytes.toString().split('\n').slice(0, -1);
  return [
    { kind, bytes: Buffer.from(entries.map((line) => `${journalEntry(line)?.MESSAGE ?? ''}\n`).join('')) },
  ];
}

function linesIn({ bytes, kind }: Batch): number {
  let lines = Number(kind === 'tail');
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) lines++;
  return lines;
}
