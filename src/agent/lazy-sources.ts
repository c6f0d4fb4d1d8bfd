import type { Command } from '../config/command.js';
import { messageOf } from '../model/errors.js';
import type { Health, SourceDetails } from '../model/source-status.js';
import type { Rights } from '../sources/details.js';
import type { AlwaysOnOptions, AlwaysOnSources, Source } from './always-on/sources.js';

const STARTING: Health = { state: 'waiting', reason: 'It is starting.' };

/** Loads the code for always-on sources when the first is configured, so that an agent without one stays small. */
export class LazySources {
  /** Settles when every load so far has taken effect. */
  applied: Promise<void> = Promise.resolve();
  #sources: AlwaysOnSources | undefined;
  #stopped = false;

  constructor(private readonly options: AlwaysOnOptions) {}

  apply(commands: readonly Command[]): void {
    this.applied = this.applied
      .then(async () => {
        if (commands.length > 0)
          this.#sources ??= new (await import('./always-on/sources.js')).AlwaysOnSources(this.options);
        if (!this.#stopped) await this.#sources?.apply(commands);
      })
      .catch((error: unknown) => this.options.log.config.error(messageOf(error), { err: error }));
  }

  find(name: string): Source | undefined {
    return this.#sources?.find(name);
  }

  healthOf(name: string): Health {
    return this.find(name)?.health(this.#sources?.idsFailure) ?? STARTING;
  }

  detailsOf(name: string, rights: Rights): SourceDetails | undefined {
    return this.find(name)?.details(this.#sources?.idsFailure, rights);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#sources?.stop();
  }
}
