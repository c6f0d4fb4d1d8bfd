import type { Archive } from '../../archive/index.js';
import { Extractor, type LineCounts, type Reading } from '../../extract/extractor.js';
import type { ExtractionSpec, MetricSpec } from '../../extract/spec.js';
import { stampFromMs } from '../../model/stamp.js';
import type { Timing } from './options.js';
import { Track } from './track.js';

export interface Written {
  samples: number;
  marks: number;
  /** The times of the first and last samples. */
  from?: number;
  to?: number;
}

/** The other types keep only the latest value. */
const addsUp = (metric?: MetricSpec): boolean => metric?.type !== 'gauge' && metric?.type !== 'counter';

/** Counts lines that come in order of time, and samples the totals at each multiple of the interval. */
export class Sampler {
  readonly written: Written = { samples: 0, marks: 0 };
  readonly #spec: ExtractionSpec;
  readonly #metricSpecs: readonly MetricSpec[];
  readonly #tracks: readonly Track[];
  #extractor: Extractor;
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
    this.#spec = withoutDeclaredCounters(spec);
    this.#metricSpecs = Object.values(spec.metrics);
    this.#extractor = this.#newExtractor();
    this.#tracks = this.#extractor.metrics.map((metric) => {
      // A histogram's three parts are named below it, and add up.
      const startsAtZero = addsUp(spec.metrics[metric.name]);
      return new Track(archive, `pipe.metrics.${command}.${metric.name}`, metric, startsAtZero);
    });
  }

  get counts(): Readonly<LineCounts> {
    return this.#extractor.counts;
  }

  count(time: number, reading: Reading): void {
    if (this.#lastLineAt === undefined) this.#begin(time);
    else if (time - this.#lastLineAt > this.timing.gapMs) this.#crossGap(time);
    while (this.#intervalEnd <= time) this.#endInterval();
    this.#now = this.#lastLineAt = time;
    this.#extractor.apply(reading);
  }

  /** Counts a line that feeds no metric, so its time does not matter. */
  pass(reading: Reading): void {
    this.#extractor.apply(reading);
  }

  /** What is left of a line from long ago: it adds to totals, but must not replace a newer value. */
  totalsOnly(reading: Reading): Reading {
    const observations = reading.observations.filter(({ metric }) => addsUp(this.#metricSpecs[metric]));
    return { ...reading, observations };
  }

  /** Writes the last interval. */
  end(): void {
    if (this.#lastLineAt === undefined) return;
    this.#endInterval();
    this.#advance(undefined);
  }

  #begin(time: number): void {
    this.#intervalEnd = time - (time % this.timing.intervalMs);
  }

  #crossGap(time: number): void {
    this.end();
    this.archive.mark();
    this.written.marks++;
    // Only totals carry over. An old gauge would look fresh, and an old counter would put the whole gap in one rate.
    const saved = this.#extractor.snapshot();
    const metrics = saved.metrics.filter(({ name }) => addsUp(this.#spec.metrics[name]));
    this.#extractor = this.#newExtractor({ ...saved, metrics });
    this.#begin(time);
  }

  #endInterval(): void {
    this.#now = this.#intervalEnd;
    this.#intervalEnd += this.timing.intervalMs;
    this.#advance(this.#now);
  }

  /** Takes a sample, unless `time` is undefined, and writes the one before. */
  #advance(time: number | undefined): void {
    const metrics = time === undefined ? [] : this.#extractor.metrics;
    const sample = this.#tracks.map((track, index) => track.advance(metrics[index]?.values() ?? []));
    const heldAt = this.#heldAt;
    this.#heldAt = time;
    if (heldAt === undefined) return;
    this.archive.write(stampFromMs(heldAt), sample);
    this.written.samples++;
    this.written.from ??= heldAt;
    this.written.to = heldAt;
  }

  #newExtractor(saved?: unknown): Extractor {
    return new Extractor(this.#spec, { source: 'file', now: () => this.#now, saved });
  }
}

/** A `counter` that started at zero would seem to leap to the log's first total. */
function withoutDeclaredCounters(spec: ExtractionSpec): ExtractionSpec {
  const metrics = Object.entries(spec.metrics).map(
    ([name, metric]) =>
      [name, metric.type === 'counter' ? { ...metric, series: undefined } : metric] as const,
  );
  return { ...spec, metrics: Object.fromEntries(metrics) };
}
