import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Input } from '../extract/input.js';
import { Parser, type ParserOptions } from '../extract/parser.js';
import type { LineCounts } from '../series/delta.js';
import type { PublishedMetric } from '../series/publish.js';
import { checkSnapshot } from '../series/snapshot.js';
import { SeriesStore, type Definition as StoreDefinition } from '../series/store.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import type { Sink } from './follow/log-file.js';
import type { Place } from './follow/position.js';

/** What an extractor is built from. Without a spec, lines are not looked at. */
export interface Definition {
  readonly spec: ExtractionSpec | undefined;
  readonly source: StoreDefinition['origin'];
}

/** One command's totals. Its definition can change between any two lines, under runs and files that stay open. */
export class Tally {
  readonly #store: SeriesStore;
  #parser: Parser | undefined;
  #definition: Definition;
  #next: Definition | undefined;
  readonly #unfinished = new Set<Input>();
  /** Whether a scheduled run has given lines, whose gauges the extractor holds back until it ends. */
  #staged = false;

  /** Throws if `saved` is damaged. */
  constructor(
    definition: Definition,
    saved: unknown,
    private readonly on: { counted(): void; redefined(): void } & Pick<ParserOptions, 'inspect'>,
  ) {
    this.#definition = definition;
    const { spec, source } = definition;
    const options = { saved: saved === undefined ? undefined : checkSnapshot(saved) };
    this.#store = new SeriesStore({ metrics: spec?.metrics ?? {}, origin: source }, options);
    this.#parser = spec && new Parser(spec, on);
  }

  get metrics(): readonly PublishedMetric[] {
    return this.#store.metrics;
  }

  get counts(): LineCounts | undefined {
    return this.#parser && this.#store.counts;
  }

  snapshot(): object {
    return this.#store.snapshot();
  }

  /** Takes effect as soon as the old definition has finished with the lines that it was given. */
  redefine(definition: Definition): void {
    this.#next = definition;
    this.#redefineIfIdle();
  }

  /** A sink for one run, or for a file from some place on. */
  open(place: Place = { offset: 0 }): Sink {
    let owner: Parser | undefined;
    let stream: Input | undefined;
    return {
      push: (bytes, kind) => {
        if (owner !== this.#parser) {
          owner = this.#parser;
          const atStart = !stream && place.offset === 0;
          stream = atStart
            ? owner?.open()
            : owner?.open({ midway: true, state: stream?.state ?? place.table });
        }
        stream?.push(bytes, kind);
        if (stream) this.#unfinished.add(stream);
        this.#staged = stream !== undefined && this.#definition.source === 'schedule';
      },
      get pendingBytes() {
        return stream?.pendingBytes ?? 0;
      },
      get table() {
        return stream?.state ?? place.table;
      },
    };
  }

  /** Counts all that was pushed: a first slice at once, and the loop turns after each. */
  async drain(signal: AbortSignal): Promise<void> {
    do {
      const [stream] = this.#unfinished;
      if (stream && !stream.work()) this.#unfinished.delete(stream);
      if (this.#parser) this.#store.apply(this.#parser.takeDelta());
      if (stream) this.on.counted();
      this.#redefineIfIdle();
      await nextTurn();
    } while (this.#unfinished.size > 0 && !signal.aborted);
  }

  /** Ends a run. Whatever an interrupted `drain` left goes uncounted. */
  endRun(outcome: 'exited' | 'killed'): void {
    this.#store.endRun(outcome);
    if (this.#parser) this.on.counted();
    this.dropUnfinished();
  }

  dropUnfinished(): void {
    this.#unfinished.clear();
    this.#staged = false;
    this.#redefineIfIdle();
  }

  #redefineIfIdle(): void {
    if (!this.#next || this.#staged || this.#unfinished.size > 0) return;
    const { spec, source } = this.#next;
    [this.#definition, this.#next] = [this.#next, undefined];
    this.#store.redefine({ metrics: spec?.metrics ?? {}, origin: source });
    this.#parser = spec && new Parser(spec, this.on);
    this.on.redefined();
  }
}
