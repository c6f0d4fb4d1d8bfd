import type { Client } from '../../pmda/index.js';
import type { Ending } from '../../process/ending.js';
import type { PackedEvents } from '../../wire/encode-values.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Run, RunState } from './run.js';

/** All that the agent knows of one client. It goes when the client does. */
export class Session {
  /** Whether it has asked to be told which bytes were NULs. */
  wantsNuls = false;
  /** For each command, its last run. If the last store started no run, only the state that says why. */
  readonly #latest = new Map<CommandInstance, Run | Pick<Run, 'state'>>();
  /** The commands that it has stored to, with or without success. */
  readonly #storedTo = new Set<CommandInstance>();
  /** Oldest first. Those that have been fetched to their END go when the next is added. */
  #runs: readonly Run[] = [];
  #hadStoreAccepted = false;

  constructor(readonly client: Client) {}

  /** Runs whose END has not been fetched, oldest first. */
  get unread(): Run[] {
    return this.#runs.filter((run) => !run.reader.finished);
  }

  /** The commands that it has used, which a reload may since have removed. */
  get instances(): Iterable<CommandInstance> {
    return this.#latest.keys();
  }

  latestRun(instance: CommandInstance): Run | undefined {
    const latest = this.#latest.get(instance);
    return latest && 'reader' in latest ? latest : undefined;
  }

  /** The state of the last run, or of the last store if that started no run. */
  stateOf(instance: CommandInstance): RunState | undefined {
    return this.#latest.get(instance)?.state;
  }

  add(run: Run): void {
    const earlier = this.latestRun(run.instance);
    if (earlier !== run) {
      this.#dropSubscription(earlier);
      this.#latest.set(run.instance, run);
      this.#runs = [...this.unread, run];
    }
    if (run.state.phase === 'listening') return;
    this.#storedTo.add(run.instance);
    this.#hadStoreAccepted = true;
  }

  /** A run that an earlier store started, and that is still going, stays the latest. */
  noteRefusal(instance: CommandInstance, ending: Ending): void {
    if (this.stateOf(instance)?.phase === 'running') return;
    this.#dropSubscription(this.latestRun(instance));
    this.#latest.set(instance, { state: { phase: 'ended', ending } });
    this.#storedTo.add(instance);
  }

  /** Whether a fetch should start it reading an always-on source. After a store of its own, only another store does. */
  wouldSubscribe(instance: CommandInstance): boolean {
    return !this.#storedTo.has(instance) && (this.latestRun(instance)?.reader.finished ?? true);
  }

  /** Whether it has fetched all that it asked for, so that pmval can return to the prompt. */
  isFinished(wanted: readonly CommandInstance[]): boolean {
    return (
      this.#hadStoreAccepted && this.unread.every((run) => run.isShared && !wanted.includes(run.instance))
    );
  }

  /** What is ready to fetch. An earlier run's records all come before a later one's. */
  events(instance: CommandInstance): PackedEvents | undefined {
    if (!this.#latest.has(instance)) return undefined;
    const readers = this.unread.filter((run) => run.instance === instance).map((run) => run.reader);
    if (!readers[0]?.hasRecords) return undefined;
    const { wantsNuls } = this;
    return {
      writeRecords(out) {
        let records = 0;
        for (const reader of readers) {
          records += reader.writeRecords(out, wantsNuls);
          if (!reader.finished) break;
        }
        return records;
      },
    };
  }

  /** The limits on runs do not cover subscriptions, so this keeps a client to one for each source. */
  #dropSubscription(run: Run | undefined): void {
    if (!run?.isShared) return;
    run.reader.leave();
    this.#runs = this.#runs.filter((other) => other !== run);
  }
}
