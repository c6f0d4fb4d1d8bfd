import type { Client } from '../pmda/index.js';
import type { Ending } from '../process/ending.js';
import type { PackedEvents } from '../wire/encode-values.js';
import type { Entry } from './registry.js';
import type { Run } from './run.js';

/** All that the agent knows of one client. It goes when the client does. */
export class Session {
  /** For each command, the last run, or why the last store started none. */
  readonly #latest = new Map<Entry, Run | Ending>();
  /** Runs whose END has not been fetched, oldest first. */
  readonly #unread = new Set<Run>();
  #hasStored = false;

  constructor(readonly client: Client) {}

  get unread(): ReadonlySet<Run> {
    return this.#unread;
  }

  /** The commands that it has used, which a reload may since have removed. */
  get entries(): Iterable<Entry> {
    return this.#latest.keys();
  }

  latestRun(entry: Entry): Run | undefined {
    const latest = this.#latest.get(entry);
    return latest && 'reader' in latest ? latest : undefined;
  }

  /** `running`, how the last run or store ended, or undefined before any store. */
  outcome(entry: Entry): Ending | 'running' | undefined {
    const latest = this.#latest.get(entry);
    if (!latest || !('reader' in latest)) return latest;
    // A fetch alone is not `running`, which is how a client that stored can tell that the agent has restarted.
    return latest.ending ?? (latest.wasStored ? 'running' : undefined);
  }

  add(run: Run): void {
    const earlier = this.latestRun(run.entry);
    if (earlier !== run) this.#dropSubscription(earlier);
    this.#latest.set(run.entry, run);
    this.#unread.add(run);
    this.#hasStored ||= run.wasStored;
  }

  /** A run that an earlier store started, and that is still going, stays the latest. */
  noteRefusal(entry: Entry, ending: Ending): void {
    const run = this.latestRun(entry);
    if (run && !run.ending && run.wasStored) return;
    this.#dropSubscription(run);
    this.#latest.set(entry, ending);
  }

  /** Whether a fetch should start it reading an always-on source. After a store of its own, only another store does. */
  wouldSubscribe(entry: Entry): boolean {
    const run = this.latestRun(entry);
    return run ? !run.wasStored && run.reader.finished : !this.#latest.has(entry);
  }

  /** Whether it has fetched all that it asked for, so that pmval can return to the prompt. */
  isFinished(wanted: readonly Entry[]): boolean {
    return this.#hasStored && [...this.#unread].every((run) => run.isShared && !wanted.includes(run.entry));
  }

  /** What is ready to fetch. An earlier run's records all come before a later one's. */
  events(entry: Entry): PackedEvents | undefined {
    if (!this.#latest.has(entry)) return undefined;
    const runs = [...this.#unread].filter((run) => run.entry === entry);
    if (!runs[0]?.reader.hasRecords) return undefined;
    return {
      writeRecords: (out) => {
        let records = 0;
        for (const run of runs) {
          records += run.reader.writeRecords(out);
          if (!run.reader.finished) break;
          this.#unread.delete(run);
        }
        return records;
      },
    };
  }

  /** No limit counts places in a stream, so a client holds at most one for each source. */
  #dropSubscription(run: Run | undefined): void {
    if (!run?.isShared) return;
    run.reader.leave();
    this.#unread.delete(run);
  }
}
