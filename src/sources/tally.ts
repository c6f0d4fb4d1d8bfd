import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Extractor, type ExtractorOptions, type LineStream, type Snapshot } from '../extract/extractor.js';
import type { PublishedMetric, PublishedValue } from '../extract/publish.js';
import type { ExtractionSpec } from '../extract/spec.js';
import type { Sink } from './follow/log-file.js';
import type { Place } from './follow/position.js';

/** What an extractor is built from. Without a spec, lines are not looked at. */
export interface Definition {
  readonly spec: ExtractionSpec | undefined;
  readonly source: ExtractorOptions['source'];
}

/** One command's totals. Its definition can change between any two lines, under runs and files that stay open. */
export class Tally {
  /** Replaced when a new definition takes effect. */
  metrics: readonly PublishedMetric[];
  #extractor: Extractor;
  #definition: Definition;
  #next: Definition | undefined;
  readonly #unfinished = new Set<LineStream>();
  /** Whether a scheduled run has given lines, whose gauges the extractor holds back until it ends. */
  #staged = false;
  /** Gauges of the last scheduled run, from before a new definition. They stand until the next run ends. */
  #lastRun = new Map<string, PublishedValue[]>();

  /** Throws if `saved` is damaged. */
  constructor(
    definition: Definition,
    saved: unknown,
    private readonly on: { counted(): void; redefined(): void } & Pick<ExtractorOptions, 'inspect'>,
  ) {
    this.#definition = definition;
    this.#extractor = this.#build(definition, saved);
    this.metrics = this.#extractor.metrics;
  }

  /** Undefined without a spec. */
  get extractor(): Extractor | undefined {
    return this.#definition.spec && this.#extractor;
  }

  snapshot(): Snapshot {
    return this.#extractor.snapshot();
  }

  /** Takes effect as soon as the old definition has finished with the lines that it was given. */
  redefine(definition: Definition): void {
    this.#next = definition;
    this.#redefineIfIdle();
  }

  /** A sink for one run, or for a file from some place on. */
  open(place: Place = { offset: 0 }): Sink {
    let owner: Extractor | undefined;
    let stream: LineStream | undefined;
    return {
      push: (bytes, kind) => {
        if (owner !== this.extractor) {
          owner = this.extractor;
          const atStart = !stream && place.offset === 0;
          stream = atStart ? owner?.open() : owner?.resume(stream?.table ?? place.table);
        }
        stream?.push(bytes, kind);
        if (stream) this.#unfinished.add(stream);
        this.#staged = stream !== undefined && this.#definition.source === 'schedule';
      },
      get pendingBytes() {
        return stream?.pendingBytes ?? 0;
      },
      get table() {
        return stream?.table ?? place.table;
      },
    };
  }

  /** Counts all that was pushed: a first slice at once, and the loop turns after each. */
  async drain(signal: AbortSignal): Promise<void> {
    do {
      const [stream] = this.#unfinished;
      if (stream && !stream.work()) this.#unfinished.delete(stream);
      if (stream) this.on.counted();
      this.#redefineIfIdle();
      await nextTurn();
    } while (this.#unfinished.size > 0 && !signal.aborted);
  }

  /** Ends a run. Whatever an interrupted `drain` left goes uncounted. */
  endRun(outcome: 'exited' | 'killed'): void {
    this.extractor?.endRun(outcome);
    this.#lastRun.clear();
    if (this.extractor) this.on.counted();
    this.dropUnfinished();
  }

  dropUnfinished(): void {
    this.#unfinished.clear();
    this.#staged = false;
    this.#redefineIfIdle();
  }

  #redefineIfIdle(): void {
    if (!this.#next || this.#staged || this.#unfinished.size > 0) return;
    const [old, next] = [this.#definition, this.#next];
    [this.#definition, this.#next] = [next, undefined];
    const kept = this.metrics.filter(({ name }) => outlastsChange(name, old, next));
    this.#lastRun = new Map(kept.map((gauge) => [gauge.name, gauge.values()]));
    // A process that runs on keeps its gauges, just as a file does.
    const source = old.source === 'process' && next.source === 'process' ? 'file' : next.source;
    this.#extractor = this.#build({ ...next, source }, this.snapshot());
    this.metrics = this.#extractor.metrics.map((metric) => ({
      ...metric,
      values: () => this.#lastRun.get(metric.name) ?? metric.values(),
    }));
    this.on.redefined();
  }

  /** One with no metrics still remembers which instance ids are spent. */
  #build({ spec = { metrics: {} }, source }: Definition, saved: unknown): Extractor {
    return new Extractor(spec, { source, saved, inspect: this.on.inspect });
  }
}

function outlastsChange(name: string, old: Definition, next: Definition): boolean {
  const [before, after] = [old, next].map(({ spec, source }) => source === 'schedule' && spec?.metrics[name]);
  return !!before && before.type === 'gauge' && isDeepStrictEqual(before, after);
}
