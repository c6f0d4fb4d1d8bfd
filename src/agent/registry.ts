import type { Command } from '../config/command.js';
import type { Configuration } from '../config/configuration.js';
import { NOTHING_LOADED } from '../config/reload.js';
import { Tally } from '../queue/line-queue.js';
import type { Ending } from '../process/ending.js';
import type { CommandIds } from './command-ids.js';

/** A command as an instance, with its totals over all clients. One name keeps one entry through every reload. */
export class Entry {
  readonly output = new Tally();
  running = 0;
  starts = 0;
  failures = 0;
  refused = 0;
  lastStatus: number | undefined;
  /** Seconds since the epoch. */
  lastSuccess: number | undefined;

  constructor(
    readonly id: number,
    readonly name: string,
    public command: Command,
  ) {}

  get isAlwaysOn(): boolean {
    return this.command.start.kind !== 'request';
  }

  countStart(): void {
    this.starts++;
    this.running++;
  }

  countEnd(ending: Ending): void {
    this.running--;
    this.countOutcome(ending);
  }

  /** A run that was stopped on purpose neither failed nor succeeded. */
  countOutcome(ending: Ending): void {
    this.lastStatus = ending.status;
    if (isFailure(ending)) this.failures++;
    else if (ending.state === 'exited') this.lastSuccess = Math.floor(Date.now() / 1000);
  }
}

export function isFailure({ state, status }: Ending): boolean {
  return state === 'exited' ? status !== 0 : state !== 'stopped';
}

/** The configuration in force, and its commands as instances. */
export class Registry {
  /** How many configurations have been loaded, the first included. */
  loads = 0;
  /** The commands now configured. */
  entries: readonly Entry[] = [];
  configuration: Configuration = NOTHING_LOADED.configuration;
  readonly #everSeen = new Map<string, Entry>();

  constructor(private readonly ids: CommandIds) {}

  /** Also finds a command that a reload removed. */
  find(name: string): Entry | undefined {
    return this.#everSeen.get(name);
  }

  isConfigured({ name }: Entry): boolean {
    return this.configuration.commands.has(name);
  }

  load(configuration: Configuration): void {
    const ids = this.ids.idsFor([...configuration.commands.keys()]);
    this.entries = [...ids].flatMap(([name, id]) => {
      const command = configuration.commands.get(name);
      if (!command) return [];
      const entry = this.#everSeen.get(name) ?? new Entry(id, name, command);
      entry.command = command;
      this.#everSeen.set(name, entry);
      return [entry];
    });
    this.configuration = configuration;
    this.loads++;
  }
}
