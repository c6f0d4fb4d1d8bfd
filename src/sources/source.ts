import { isDeepStrictEqual } from 'node:util';
import type { Command } from '../config/command.js';
import type { ParserOptions } from '../extract/parser.js';
import type { LineCounts } from '../series/delta.js';
import type { PublishedMetric } from '../series/publish.js';
import { messageOf } from '../model/errors.js';
import { StateFile } from '../os/state-file.js';
import { feedFromCommand } from './command-feed.js';
import type { SourceObserver } from './feed.js';
import { feedFromFiles } from './file-feed.js';
import type { Bookmark } from './follow/position.js';
import type { StopCause } from '../process/ending.js';
import { sourceFormat, statePath, type SourceState } from './source-state.js';
import { Tally, type Definition } from './tally.js';

/** Leaves time for the write, so that a change is on disk within a second. */
const SAVE_DELAY_MS = 800;

export interface SourceOptions extends Pick<ParserOptions, 'inspect'> {
  readonly observer: SourceObserver;
  /** Trouble that ends no run, such as a file that the user may not read. */
  readonly warn: (message: string) => void;
  /** Without it, nothing is loaded or saved. */
  readonly stateFolder?: string;
  /** `metrics` has been replaced, after an `update`. */
  readonly onMetrics?: () => void;
}

/** An always-on command at work: it starts at once, and goes on until it is stopped. */
export class Source {
  #command: Command;
  #tally: Tally;
  #bookmark: () => Bookmark | undefined;
  #file: StateFile<SourceState> | undefined;
  #saveTimer: NodeJS.Timeout | undefined;
  #savesUnderWay = 0;
  #control = new AbortController();
  #done = Promise.resolve();

  constructor(
    command: Command,
    private readonly options: SourceOptions,
  ) {
    const { stateFolder, warn, onMetrics, inspect } = options;
    const redefined = (): void => {
      this.#saveSoon();
      onMetrics?.();
    };
    const events = { counted: () => this.#saveSoon(), redefined, inspect };
    this.#command = command;
    this.#tally = new Tally(definitionOf(command), undefined, events);
    const format = sourceFormat((totals) => {
      this.#tally = new Tally(definitionOf(command), totals, events);
    });
    if (stateFolder) this.#file = new StateFile(statePath(stateFolder, command.name), format, warn);
    const saved = this.#file?.load()?.follow;
    this.#bookmark = () => saved;
    this.#startFeed();
  }

  get metrics(): readonly PublishedMetric[] {
    return this.#tally.metrics;
  }

  /** Undefined for a command without metrics. */
  get counts(): Readonly<LineCounts> | undefined {
    return this.#tally.counts;
  }

  /** Takes a new version of the command. The process or files are left alone unless their own keys changed. */
  update(command: Command): void {
    const old = this.#command;
    this.#command = command;
    if (!isDeepStrictEqual(definitionOf(old), definitionOf(command)))
      this.#tally.redefine(definitionOf(command));
    if (isDeepStrictEqual(feedKeys(old), feedKeys(command))) return;
    this.#control.abort({ state: 'stopped', message: 'its configuration changed' } satisfies StopCause);
    this.#control = new AbortController();
    this.#startFeed();
  }

  /** Signals the process at once, and settles when it has gone. Nothing more is counted. */
  stop(reason: string): Promise<void> {
    this.#control.abort({ state: 'stopped', message: reason } satisfies StopCause);
    return this.#done;
  }

  /** Saves for the last time, before it returns. */
  close(): void {
    if (this.#saveTimer || this.#savesUnderWay > 0) this.#file?.saveNow(this.#state());
    clearTimeout(this.#saveTimer);
    this.#file = undefined;
  }

  /** It waits for the feed before it, so two never overlap. */
  #startFeed(): void {
    const [command, { signal }] = [this.#command, this.#control];
    this.#done = this.#done
      .then(() => (signal.aborted ? undefined : this.#feed(command, signal)))
      .catch((error: unknown) => this.options.warn(`the source has failed: ${messageOf(error)}`));
  }

  #feed(command: Command, signal: AbortSignal): Promise<void> {
    const { observer, warn } = this.options;
    const feed = { command, observer, signal, tally: this.#tally };
    const { action } = command;
    if (action.kind !== 'follow') {
      this.#bookmark = () => undefined;
      return feedFromCommand(feed);
    }
    const onProgress = (filesChanged: boolean): void =>
      filesChanged ? this.#saveAtOnce() : this.#saveSoon();
    const { done, bookmark } = feedFromFiles({
      ...feed,
      action,
      warn,
      onProgress,
      bookmark: this.#bookmark(),
    });
    this.#bookmark = bookmark;
    return done;
  }

  #state(): SourceState {
    return { totals: this.#tally.snapshot(), follow: this.#bookmark() };
  }

  /** Before any more is read, and then through to the disk. */
  #saveAtOnce(): void {
    this.#file?.saveNow(this.#state());
    this.#saveSoon();
  }

  #saveSoon(): void {
    if (!this.#file) return;
    this.#saveTimer ??= setTimeout(() => {
      this.#saveTimer = undefined;
      this.#savesUnderWay++;
      void this.#file?.save(this.#state()).then(() => this.#savesUnderWay--);
    }, SAVE_DELAY_MS);
  }
}

function definitionOf({ extraction, action, start }: Command): Definition {
  if (action.kind === 'follow') return { spec: extraction, source: 'file' };
  return { spec: extraction, source: start.kind === 'always' ? 'process' : 'schedule' };
}

function feedKeys(command: Command): object {
  return { ...command, at: undefined, help: undefined, extraction: undefined };
}
