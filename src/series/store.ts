import { isDeepStrictEqual } from 'node:util';
import { noLines, type Change, type Delta, type LineCounts, type Roster } from './delta.js';
import { meaningOf, type MetricSpecs } from './metric-spec.js';
import { publish, type PublishedMetric } from './publish.js';
import { SeriesSet, type IdSource } from './series-set.js';
import {
  SNAPSHOT_VERSION,
  describeSet,
  restoreIds,
  restoreValues,
  saveSet,
  updateRemembered,
  type DepartedMetric,
  type SavedMetric,
  type Snapshot,
} from './snapshot.js';

/** A metric may be missing only because its file is half written, so its totals wait for it. */
export const DEPARTED_LIFE_MS = 7 * 86_400_000;
const MAX_DEPARTED = 1000;

export interface Definition {
  readonly metrics: MetricSpecs;
  /**
   * Where the lines come from, which decides how long gauges last.
   * - `file`: each line sets them, and they are restored.
   * - `process`: each line sets them; they go after a killed run and are not restored.
   * - `schedule`: as `process`, but they change together when a run exits.
   */
  readonly origin: 'file' | 'process' | 'schedule';
}

export interface StoreOptions {
  /** Milliseconds since the epoch. */
  readonly now?: () => number;
  /** A metric keeps its totals unless its own definition changed. The constructor throws if they are damaged. */
  readonly saved?: Snapshot;
}

/** One command's totals. Deltas go in; metrics, snapshots and patches come out. */
export class SeriesStore {
  /** Replaced by `redefine`. Otherwise only their `values()` change. */
  metrics: readonly PublishedMetric[] = [];
  readonly counts: LineCounts;
  /** What `remember` holds, for the next parser. */
  readonly remembered: Map<string, string>;
  readonly #ids: IdSource;
  readonly #now: () => number;
  #origin: Definition['origin'];
  #departed: readonly DepartedMetric[];
  #unsavedRemembered: (readonly [string, string | null])[] | undefined;

  constructor({ metrics, origin }: Definition, { now = Date.now, saved }: StoreOptions = {}) {
    this.counts = { ...(saved?.counts ?? noLines()) };
    this.remembered = new Map(saved?.remembered);
    this.#ids = { next: saved?.nextId ?? 0, sets: [] };
    this.#now = now;
    this.#origin = origin;
    this.#departed = saved?.departed ?? [];
    this.#define(metrics, [], saved?.metrics ?? [], origin === 'file');
  }

  /** A metric whose keys are all unchanged is left as it is. */
  redefine({ metrics, origin }: Definition): void {
    const sameOrigin = origin === this.#origin;
    const kept = this.#ids.sets.filter(
      ({ name, spec }) => sameOrigin && isDeepStrictEqual(spec, metrics[name]),
    );
    const saved = this.#ids.sets.filter((set) => !kept.includes(set)).map(saveSet);
    this.#origin = origin;
    // A process that runs on keeps its gauges, just as a file does.
    this.#define(metrics, kept, saved, origin === 'file' || (sameOrigin && origin === 'process'));
  }

  /** No series expires before this. */
  get nextExpiry(): number {
    return this.#ids.sets.reduce((first, set) => Math.min(first, set.nextExpiry), Infinity);
  }

  /** With `rowTimes`, a series' `expire` runs from the time of its last row, and not from now. */
  apply({ counts, changes, remembered }: Delta, rowTimes?: readonly number[]): void {
    const now = this.#now();
    const { sets } = this.#ids;
    const byMetric = sets.map((): Change[] => []);
    for (const change of changes) byMetric[change.metric]?.push(change);
    sets.forEach((set, metric) => {
      const own = byMetric[metric] ?? [];
      set.expire(now);
      this.counts.skipped += this.#stages(set) ? set.stage(own, now) : set.apply(own, now, rowTimes);
    });
    this.counts.lines += counts.lines;
    this.counts.unmatched += counts.unmatched;
    this.counts.skipped += counts.skipped;
    updateRemembered(this.remembered, remembered);
    for (const change of remembered) this.#unsavedRemembered?.push(change);
  }

  /** For the parser, after `apply`. The gauges of a process have none, since they may go at any time. */
  takeRosters(): Roster[] {
    return this.#ids.sets.flatMap((set, metric) => {
      const roster = this.#origin === 'file' || !set.kind.isState ? set.takeRoster() : undefined;
      return roster ? [{ metric, ...roster }] : [];
    });
  }

  /** Call it after the run's last delta. A run that could not start counts as `killed`. */
  endRun(outcome: 'exited' | 'killed'): void {
    for (const set of this.#ids.sets.filter(({ kind }) => kind.isState)) {
      if (outcome === 'killed') set.clear();
      else if (this.#stages(set)) set.replaceWithStaged(this.#now());
    }
  }

  /** Leaves only the values that are made of many rows. */
  forgetLatestValues(): void {
    for (const set of this.#ids.sets.filter(({ kind }) => !kind.addsUp && !kind.windowMs)) {
      set.clear();
      set.declare(this.#now());
    }
  }

  /** A `Snapshot` once it is made JSON, which must be done before the next `apply`. */
  snapshot(): object {
    this.#departed = this.#stillAwaited(this.#departed);
    return {
      version: SNAPSHOT_VERSION,
      ...this.#progress(),
      metrics: this.#ids.sets.map(describeSet),
      ...(this.#departed.length > 0 && { departed: this.#departed }),
      ...(this.remembered.size > 0 && { remembered: [...this.remembered] }),
    };
  }

  /** A `SnapshotPatch`, once it is made JSON, of what has changed since the last call. The first starts the count. */
  takePatch(): object {
    const series = this.#ids.sets.map((set) => [...(set.unsaved?.values() ?? [])]);
    const remembered = this.#unsavedRemembered?.length ? this.#unsavedRemembered : undefined;
    for (const set of this.#ids.sets) set.unsaved = new Map();
    this.#unsavedRemembered = [];
    return { ...this.#progress(), series, remembered };
  }

  #progress(): Pick<Snapshot, 'nextId' | 'counts'> {
    return { nextId: this.#ids.next, counts: { ...this.counts } };
  }

  #stages({ kind }: SeriesSet): boolean {
    return this.#origin === 'schedule' && kind.isState;
  }

  /** Makes the sets that are not `kept`, from what `saved` or the departed metrics have for them. */
  #define(
    specs: MetricSpecs,
    kept: readonly SeriesSet[],
    saved: readonly SavedMetric[],
    keepsState: boolean,
  ): void {
    const now = this.#now();
    const ids = this.#ids;
    ids.sets = Object.entries(specs).map(
      ([name, spec]) => kept.find((set) => set.name === name) ?? new SeriesSet(name, spec, ids),
    );
    const made = ids.sets.filter((set) => !kept.includes(set));
    const known = [
      ...this.#stillAwaited(this.#departed),
      ...saved.map((metric) => ({ ...metric, leftAt: now })),
    ];
    const isShapeOf = (set: SeriesSet, { name, shape }: SavedMetric): boolean =>
      name === set.name && shape === set.shape;

    // Restore all saved ids first, newest first, so that a new metric shares the ids of an old one with the same
    // labels.
    for (const metric of known.toReversed()) {
      const set = made.find((set) => isShapeOf(set, metric));
      if (set) restoreIds(set, metric.series, ids.next);
    }
    const unclaimed = new Set(known);
    for (const set of made) {
      const meaning = meaningOf(set.spec);
      const own = known.findLast((metric) => isShapeOf(set, metric) && metric.meaning === meaning);
      // A value that is made of a run's rows must not read as zero before the first run.
      if (!this.#stages(set) || set.spec.series) set.declare(now);
      // A gauge that has been away is stale.
      if (own && (!set.kind.isState || (keepsState && own.leftAt === now)))
        restoreValues(set, own.series, now);
      if (own) unclaimed.delete(own);
      set.trimRetired();
    }
    this.#departed = [...unclaimed].slice(-MAX_DEPARTED);
    this.metrics = ids.sets.flatMap((set) => publish(set, this.#now));
  }

  #stillAwaited(departed: readonly DepartedMetric[]): DepartedMetric[] {
    return departed.filter(({ leftAt }) => this.#now() - leftAt < DEPARTED_LIFE_MS);
  }
}
