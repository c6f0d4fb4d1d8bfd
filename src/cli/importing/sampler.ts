import type { Archive } from '../../archive/index.js';
import { countReading, type Reading } from '../../extract/slice.js';
import type { ExtractionSpec } from '../../extract/spec/spec.js';
import { stampFromMs } from '../../model/stamp.js';
import { DeltaBuilder, type LineCounts } from '../../series/delta.js';
import { kindOf } from '../../series/kinds/index.js';
import type { MetricSpec, MetricSpecs } from '../../series/metric-spec.js';
import { SeriesStore } from '../../series/store.js';
import type { Timing } from './options.js';
import { Track } from './track.js';

export interface Written {
  samples: number;
  marks: number;
  /** The times of the first and last samples. */
  from?: number;
  to?: number;
}

/** Counts lines that come in order of time, and samples the totals at each multiple of the interval. */
export class Sampler {
  readonly written: Written = { samples: 0, marks: 0 };
  readonly #delta: DeltaBuilder;
  readonly #store: SeriesStore;
  /** For each metric. */
  readonly #keepsLatest: readonly boolean[];
  /** Whether the lines of each moment are a run of a scheduled command, which `aggregate` needs. */
  readonly #hasRuns: boolean;
  /** Whether the lines of each moment must be applied by themselves. */
  readonly #needsMoments: boolean;
  /** The time of each row in the delta, if a series can expire. */
  readonly #rowTimes: number[] | undefined;
  readonly #tracks: readonly Track[];
  #now = 0;
  #lastLineAt: number | undefined;
  #intervalEnd = 0;
  /** The time of the sample that the tracks hold. */
  #heldAt: number | undefined;

  constructor(
    private readonly archive: Archive,
    command: string,
    spec: ExtractionSpec,
    private readonly timing: Timing,
  ) {
    const metrics = withoutDeclaredCounters(spec.metrics);
    this.#delta = new DeltaBuilder(metrics);
    this.#hasRuns = Object.values(metrics).some(({ aggregate }) => aggregate);
    this.#needsMoments = this.#hasRuns || Object.values(metrics).some((metric) => kindOf(metric).windowMs);
    if (!this.#needsMoments && Object.values(metrics).some(({ expireMs }) => expireMs)) this.#rowTimes = [];
    const origin = this.#hasRuns ? 'schedule' : 'file';
    this.#store = new SeriesStore({ metrics, origin }, { now: () => this.#now });
    this.#keepsLatest = Object.values(metrics).map(keepsLatest);
    this.#tracks = this.#store.metrics.map(
      (metric) => new Track(archive, `pipe.metrics.${command}.${metric.name}`, metric),
    );
  }

  get counts(): Readonly<LineCounts> {
    this.#applyDelta();
    return this.#store.counts;
  }

  count(time: number, reading: Reading): void {
    if (time !== this.#now && (this.#needsMoments || time >= this.#store.nextExpiry)) this.#endMoment();
    else if (this.#delta.isFull) this.#applyDelta();
    if (this.#lastLineAt === undefined) this.#begin(time);
    else if (time - this.#lastLineAt > this.timing.gapMs) this.#crossGap(time);
    while (this.#intervalEnd <= time) this.#endInterval();
    this.#now = this.#lastLineAt = time;
    for (let rows = reading.observations.length; rows > 0; rows--) this.#rowTimes?.push(time);
    countReading(reading, this.#delta);
  }

  /** Counts a line that feeds no metric, so its time does not matter. */
  pass(reading: Reading): void {
    countReading(reading, this.#delta);
  }

  /** Keeps only what adds to totals, for a line that came too late to replace a gauge's newer value. */
  totalsOnly(reading: Reading): Reading {
    const observations = reading.observations.filter(({ metric }) => !this.#keepsLatest[metric]);
    return { ...reading, observations };
  }

  /** Writes the last interval. */
  end(): void {
    if (this.#lastLineAt === undefined) return;
    this.#endMoment();
    this.#writeLast();
  }

  #endMoment(): void {
    this.#applyDelta();
    if (this.#hasRuns && this.#lastLineAt !== undefined) this.#store.endRun('exited');
  }

  #writeLast(): void {
    this.#endInterval();
    this.#advance(undefined);
  }

  #begin(time: number): void {
    this.#intervalEnd = time - (time % this.timing.intervalMs);
  }

  #crossGap(time: number): void {
    this.#writeLast();
    this.archive.mark();
    this.written.marks++;
    // Only totals carry over. An old gauge would look fresh, and an old counter would put the whole gap in one rate.
    this.#store.forgetLatestValues();
    this.#begin(time);
  }

  #endInterval(): void {
    this.#applyDelta();
    this.#now = this.#intervalEnd;
    this.#intervalEnd += this.timing.intervalMs;
    this.#advance(this.#now);
  }

  /** Takes a sample, unless `time` is undefined, and writes the one before. */
  #advance(time: number | undefined): void {
    const metrics = time === undefined ? [] : this.#store.metrics;
    const sample = this.#tracks.map((track, index) => track.advance(metrics[index]?.values() ?? []));
    const heldAt = this.#heldAt;
    this.#heldAt = time;
    if (heldAt === undefined) return;
    this.archive.write(stampFromMs(heldAt), sample);
    this.written.samples++;
    this.written.from ??= heldAt;
    this.written.to = heldAt;
  }

  #applyDelta(): void {
    this.#store.apply(this.#delta.take(), this.#rowTimes?.splice(0));
  }
}

function keepsLatest(metric: MetricSpec): boolean {
  const { addsUp, windowMs } = kindOf(metric);
  return !addsUp && !windowMs;
}

/** A total that the log reports would seem to leap from zero to its first value. */
function withoutDeclaredCounters(metrics: MetricSpecs): MetricSpecs {
  const entries = Object.entries(metrics).map(([name, metric]) => {
    const isCounter = keepsLatest(metric) && !kindOf(metric).isState;
    return [name, isCounter ? { ...metric, series: undefined } : metric] as const;
  });
  return Object.fromEntries(entries);
}
