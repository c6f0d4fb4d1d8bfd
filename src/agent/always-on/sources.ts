import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from '../../config/command.js';
import { RETRY_MS, UnreadableState } from '../../os/state-file.js';
import { nextTurn } from '../../os/turns.js';
import type { Metric } from '../../pmda/index.js';
import type { PublishedMetric } from '../../series/publish.js';
import type { SourceObserver } from '../../sources/feed.js';
import { Source } from '../../sources/source.js';
import { Workers } from '../../sources/workers.js';
import type { Log } from '../log.js';
import { declareMetrics } from './declare.js';
import { MetricIds } from './metric-ids.js';

export type { Source, SourceObserver };

/** How long new metrics wait for their sources to have found where their files end. */
const READY_MS = 2000;
/** Changes that come this close together reach clients as one. */
const GATHER_MS = 50;

export interface AlwaysOnOptions {
  readonly stateFolder: string;
  readonly log: Log;
  /** Serves the sources' readers, and keeps their counts and audit lines. */
  readonly observer: SourceObserver;
  /** Gives the agent the whole of `pipe.metrics.*`, whenever its names change. */
  onMetrics(metrics: readonly Metric[]): void;
}

/** The commands that the agent starts by itself. */
export class AlwaysOnSources {
  readonly #sources = new Map<string, { readonly source: Source; command: Command }>();
  /** The sources of removed commands, kept until their processes have gone and their totals are saved. */
  readonly #leaving = new Map<Source, Promise<unknown>>();
  readonly #workers: Workers;
  /** Undefined while their file cannot be read. No metric is published then, as it might get another's id. */
  #ids: MetricIds | undefined;
  #loadFailure: string | undefined;
  #published: readonly PublishedMetric[] = [];
  #isPublishDue = false;
  #phase: 'idle' | 'loading' | 'stopped' = 'idle';

  constructor(private readonly options: AlwaysOnOptions) {
    this.#workers = new Workers(options.log.runs.warn);
  }

  /** Why the metrics' ids cannot be loaded or saved. */
  get idsFailure(): string | undefined {
    return this.#loadFailure ?? this.#ids?.failure;
  }

  find(name: string): Source | undefined {
    return this.#sources.get(name)?.source;
  }

  /** Takes the always-on commands of each load. Calls must not overlap, so that a command put back runs alone. */
  async apply(commands: readonly Command[]): Promise<void> {
    this.#phase = 'loading';
    const names = new Set(commands.map(({ name }) => name));
    // New sources come first, so that a worker is not ended only to be started again.
    const steps = [
      ...commands.map((command) => () => this.#start(command)),
      ...[...this.#sources.keys()].filter((name) => !names.has(name)).map((name) => () => this.#remove(name)),
    ];
    // Loading the ids and publishing both take long with many metrics, so each has a turn of its own.
    if (commands.some(({ extraction }) => extraction)) steps.push(() => void this.#loadIds());
    await this.#inSlices(steps);
    const ready = Promise.all(Array.from(this.#sources.values(), ({ source }) => source.ready));
    await Promise.race([ready, delay(READY_MS, undefined, { ref: false })]);
    await nextTurn();
    if (this.#phase !== 'loading') return;
    this.#phase = 'idle';
    this.#publish();
    await Promise.all(this.#leaving.values());
  }

  /** Signals every process and saves every total before it first waits. */
  async stop(): Promise<void> {
    this.#phase = 'stopped';
    const sources = [...Array.from(this.#sources.values(), ({ source }) => source), ...this.#leaving.keys()];
    // Every signal goes before the first save, since the disk may take all the time that pmcd leaves.
    const gone = sources.map((source) => source.stop('the agent is stopping'));
    this.#ids?.close();
    for (const source of sources) source.closeNow();
    await Promise.all([...gone, this.#workers.whenIdle()]);
  }

  /** Lets pmcd be served every few milliseconds. */
  async #inSlices(steps: readonly (() => void)[]): Promise<void> {
    let sliceEnd = 0;
    for (const step of steps) {
      if (performance.now() >= sliceEnd) sliceEnd = await nextTurn().then(() => performance.now() + 2);
      if (this.#phase === 'stopped') return;
      step();
    }
  }

  #start(command: Command): void {
    const { observer, stateFolder } = this.options;
    const known = this.#sources.get(command.name)?.source;
    known?.update(command);
    const onMetrics = (): void => this.#publishSoon(GATHER_MS);
    const source = known ?? new Source(command, { observer, stateFolder, workers: this.#workers, onMetrics });
    this.#sources.set(command.name, { source, command });
  }

  #remove(name: string): void {
    const source = this.find(name);
    if (!source) return;
    this.#sources.delete(name);
    const gone = Promise.all([source.stop('it left the configuration'), source.close()]);
    this.#leaving.set(
      source,
      gone.then(() => this.#leaving.delete(source)),
    );
  }

  #publishSoon(ms: number): void {
    if (this.#isPublishDue) return;
    this.#isPublishDue = true;
    setTimeout(() => {
      this.#isPublishDue = false;
      if (this.#phase === 'idle') this.#publish();
    }, ms);
  }

  /** Only on a change, as each call makes every pmlogger look through the names again. */
  #publish(): void {
    const current = [...this.#sources.values()].flatMap(({ source }) => source.metrics);
    const old = this.#published;
    if (current.length === old.length && current.every((metric, at) => metric === old[at])) return;
    const ids = this.#loadIds();
    if (!ids) return this.#publishSoon(RETRY_MS);
    this.#published = current;
    const named = [...this.#sources].flatMap(([command, { source }]) =>
      source.metrics.map((metric) => ({
        ...metric,
        name: `pipe.metrics.${command}.${metric.name}`,
        instanceDomain: metric.instanceDomain && `${command} ${metric.instanceDomain}`,
      })),
    );
    this.options.onMetrics(declareMetrics(ids.assign(named)));
  }

  #loadIds(): MetricIds | undefined {
    const { stateFolder, log } = this.options;
    try {
      const warn = (message: string): void => log.config.warn(message);
      this.#ids ??= new MetricIds(join(stateFolder, 'metrics.json'), warn, (message) =>
        this.#failAll(message),
      );
      this.#loadFailure = undefined;
    } catch (error) {
      if (!(error instanceof UnreadableState)) throw error;
      const failure = `${error.message}; no metric is published until it can be read, or is removed`;
      if (failure !== this.#loadFailure) this.#failAll(failure);
      this.#loadFailure = failure;
    }
    return this.#ids;
  }

  #failAll(message: string): void {
    for (const { source, command } of this.#sources.values()) {
      if (source.counts) this.options.observer.notice(command, message, true);
    }
  }
}
