import { join } from 'node:path';
import type { Command } from '../../config/command.js';
import type { PublishedMetric } from '../../series/publish.js';
import type { Metric } from '../../pmda/index.js';
import type { SourceObserver } from '../../sources/feed.js';
import { Source } from '../../sources/source.js';
import type { Log } from '../log.js';
import { declareMetrics } from './declare.js';
import { MetricIds } from './metric-ids.js';

export type { SourceObserver };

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
  readonly #sources = new Map<string, Source>();
  readonly #ids: MetricIds;
  #published: readonly PublishedMetric[] = [];
  /** Settles when the processes of removed commands have gone. */
  #leaving: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: AlwaysOnOptions) {
    const path = join(options.stateFolder, 'metrics.json');
    this.#ids = new MetricIds(path, (message) => options.log.config.warn(message));
  }

  /** Takes the always-on commands of each load. Calls must not overlap, so that a command put back runs alone. */
  async apply(commands: readonly Command[]): Promise<void> {
    const names = new Set(commands.map(({ name }) => name));
    const removed = [...this.#sources.keys()].filter((name) => !names.has(name));
    this.#leaving = this.#remove(removed, 'it left the configuration');
    for (const command of commands) {
      const source = this.#sources.get(command.name);
      if (source) source.update(command);
      else this.#sources.set(command.name, this.#start(command));
    }
    this.#publish();
    await this.#leaving;
  }

  /** Lines that fed no metric, and values that were no number. Undefined for a command without metrics. */
  counts(name: string): { unmatched: number; skipped: number } | undefined {
    return this.#sources.get(name)?.counts;
  }

  /** Signals every process and saves every total before it first waits. */
  async stop(): Promise<void> {
    await Promise.all([this.#leaving, this.#remove([...this.#sources.keys()], 'the agent is stopping')]);
  }

  #start(command: Command): Source {
    const { observer, stateFolder, log } = this.options;
    return new Source(command, {
      observer,
      stateFolder,
      warn: (message) => log.runs.warn({ command: command.name }, message),
      // Deferred, so that all of one load's changes reach clients together.
      onMetrics: () => queueMicrotask(() => this.#publish()),
    });
  }

  #remove(names: readonly string[], reason: string): Promise<unknown> {
    const sources = names.flatMap((name) => this.#sources.get(name) ?? []);
    for (const name of names) this.#sources.delete(name);
    // Every signal goes before the first save, since the disk may take all the time that pmcd leaves.
    const gone = sources.map((source) => source.stop(reason));
    for (const source of sources) source.close();
    return Promise.all(gone);
  }

  /** Only on a change, as each call makes every pmlogger look through the names again. */
  #publish(): void {
    const current = [...this.#sources.values()].flatMap(({ metrics }) => metrics);
    const old = this.#published;
    if (current.length === old.length && current.every((metric, at) => metric === old[at])) return;
    this.#published = current;
    const named = [...this.#sources].flatMap(([command, { metrics }]) =>
      metrics.map((metric) => ({
        ...metric,
        name: `pipe.metrics.${command}.${metric.name}`,
        instanceDomain: metric.instanceDomain && `${command} ${metric.instanceDomain}`,
      })),
    );
    this.options.onMetrics(declareMetrics(this.#ids.assign(named)));
  }
}
