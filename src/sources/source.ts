import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from '../config/command.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import { messageOf } from '../model/errors.js';
import type { Health, SourceDetails } from '../model/source-status.js';
import { RETRY_MS, UnreadableState } from '../os/state-file.js';
import type { StopCause } from '../process/ending.js';
import type { LineCounts } from '../series/delta.js';
import type { PublishedMetric } from '../series/publish.js';
import type { Definition } from '../series/store.js';
import { Activity } from './activity.js';
import { CommandFeed } from './command-feed.js';
import { detailsOf, type Rights } from './details.js';
import type { Feed, SourceObserver } from './feed.js';
import { FileFeed } from './file-feed.js';
import { healthOf } from './health.js';
import { statePath } from './state-format.js';
import { SourceState } from './state.js';
import type { Workers } from './workers.js';

export interface SourceOptions {
  readonly observer: SourceObserver;
  readonly workers: Workers;
  /** Without it, nothing is loaded or saved. */
  readonly stateFolder?: string;
  /** `metrics` has been replaced. */
  readonly onMetrics?: () => void;
}

/** An always-on command at work: it starts at once, and goes on until it is stopped. */
export class Source {
  activity = new Activity();
  /** Settles once no line that comes from now on will be passed over as history, or it is known why that must wait. */
  ready: Promise<unknown> = Promise.resolve();
  #command: Command;
  /** Undefined while the state file cannot be read. Nothing is counted then, or it would have to be written over. */
  #state: SourceState | undefined;
  #loadFailure: string | undefined;
  /** What the store is defined by. It lags behind the command during a scheduled run. */
  #rules: Rules;
  #feed: Feed | undefined;
  #control = new AbortController();
  #done: Promise<void> = Promise.resolve();

  constructor(
    command: Command,
    private readonly options: SourceOptions,
  ) {
    this.#command = command;
    this.#rules = rulesOf(command);
    this.#load();
    this.#startFeed();
  }

  get command(): Command {
    return this.#command;
  }

  get metrics(): readonly PublishedMetric[] {
    return this.#state?.store.metrics ?? [];
  }

  /** Undefined for a command without metrics. */
  get counts(): Readonly<LineCounts> | undefined {
    return this.#rules.spec && this.#state?.store.counts;
  }

  get unreadBytes(): number {
    return this.#feed?.unreadBytes ?? 0;
  }

  /** Why its state cannot be loaded or saved. */
  get stateFailure(): string | undefined {
    return this.#loadFailure ?? this.#state?.failure;
  }

  health(idsFailure: string | undefined): Health {
    return healthOf(this, idsFailure, Date.now());
  }

  details(idsFailure: string | undefined, rights: Rights): SourceDetails {
    return detailsOf(this, idsFailure, rights);
  }

  /** Takes a new version of the command. The process or files are left alone unless their own keys changed. */
  update(command: Command): void {
    const keepsFeed = isDeepStrictEqual(feedKeys(this.#command), feedKeys(command));
    const keepsRules = isDeepStrictEqual(rulesOf(this.#command), rulesOf(command));
    this.#command = command;
    if (!keepsFeed) {
      this.#abort('its configuration changed');
      this.#control = new AbortController();
      this.activity = new Activity();
      this.#redefine();
      this.#startFeed();
    } else if (!keepsRules) {
      if (this.#feed) this.#feed.whenRulesMayChange(() => this.#redefine());
      else this.#redefine();
    }
  }

  noteReader(): void {
    this.#feed?.noteReader();
  }

  /** Asks its worker for findings, which come to `activity`. */
  explain(): void {
    this.#feed?.explain();
  }

  /** Signals the process at once, and settles when it has gone. Nothing more is counted. */
  stop(reason: string): Promise<void> {
    this.#abort(reason);
    return this.#done;
  }

  /** Saves for the last time. */
  async close(): Promise<void> {
    await this.#state?.close();
  }

  /** Saves for the last time, before it returns. */
  closeNow(): void {
    this.#state?.closeNow();
  }

  #abort(message: string): void {
    this.#feed = undefined;
    this.#control.abort({ state: 'stopped', message } satisfies StopCause);
  }

  #load(): void {
    const { stateFolder, observer } = this.options;
    const notice = (isFailure: boolean) => (message: string) =>
      observer.notice(this.#command, message, isFailure);
    try {
      const path = stateFolder === undefined ? undefined : statePath(stateFolder, this.#command.name);
      this.#state = new SourceState(definitionOf(this.#rules), path, {
        warn: notice(false),
        onSaveFailure: notice(true),
      });
      this.#loadFailure = undefined;
    } catch (error) {
      if (!(error instanceof UnreadableState)) throw error;
      const failure = `${error.message}; the source waits until it can be read, or is removed`;
      if (failure !== this.#loadFailure) notice(true)(failure);
      this.#loadFailure = failure;
    }
  }

  #redefine(): void {
    const rules = rulesOf(this.#command);
    if (isDeepStrictEqual(rules, this.#rules)) return;
    this.#rules = rules;
    this.#state?.redefine(definitionOf(rules));
    this.options.onMetrics?.();
  }

  /** It waits for the feed before it, so two never overlap. */
  #startFeed(): void {
    const { signal } = this.#control;
    const started = this.#done
      .then(() => this.#whenLoaded(signal))
      .then((state) => state && this.#openFeed(state, signal));
    this.ready = this.#state ? started.then((feed) => feed?.ready).catch(() => {}) : Promise.resolve();
    this.#done = started
      .then((feed) => feed?.done)
      .catch((error: unknown) => {
        const message = `the source has failed: ${messageOf(error)}`;
        if (!signal.aborted) this.activity.trouble = message;
        this.options.observer.notice(this.#command, message, true);
      });
  }

  /** Undefined if it is stopped first. */
  async #whenLoaded(signal: AbortSignal): Promise<SourceState | undefined> {
    while (!this.#state && (await delay(RETRY_MS, true, { signal }).catch(() => false))) {
      this.#load();
      if (this.#state) this.options.onMetrics?.();
    }
    return this.#state;
  }

  #openFeed(state: SourceState, signal: AbortSignal): Feed | undefined {
    if (signal.aborted) return undefined;
    const { observer, workers } = this.options;
    const { command, activity } = this;
    const context = { command, observer, state, workers, activity, signal, spec: () => this.#rules.spec };
    if (command.action.kind === 'follow') return (this.#feed = new FileFeed(context, command.action));
    state.forgetCheckpoints();
    return (this.#feed = new CommandFeed(context));
  }
}

interface Rules {
  readonly spec: ExtractionSpec | undefined;
  readonly origin: Definition['origin'];
}

function rulesOf({ extraction: spec, action, start }: Command): Rules {
  if (action.kind === 'follow') return { spec, origin: 'file' };
  return { spec, origin: start.kind === 'always' ? 'process' : 'schedule' };
}

/** A store with no metrics still remembers which instance ids are spent. */
function definitionOf({ spec, origin }: Rules): Definition {
  return { metrics: spec?.metrics ?? {}, origin };
}

function feedKeys(command: Command): object {
  return { ...command, at: undefined, help: undefined, extraction: undefined };
}
