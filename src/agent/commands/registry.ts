import type { Configuration } from '../../config/configuration.js';
import { NOTHING_LOADED } from '../../config/reload.js';
import type { CommandIds } from './command-ids.js';
import { CommandInstance } from './instance.js';

/** The configuration in force, and its commands as instances. */
export class Registry {
  /** How many configurations have been loaded, the first included. */
  loads = 0;
  /** The commands now configured. */
  instances: readonly CommandInstance[] = [];
  configuration: Configuration = NOTHING_LOADED.configuration;
  readonly #everSeen = new Map<string, CommandInstance>();

  constructor(private readonly ids: CommandIds) {}

  /** Also finds a command that a reload removed. */
  find(name: string): CommandInstance | undefined {
    return this.#everSeen.get(name);
  }

  isConfigured({ name }: CommandInstance): boolean {
    return this.configuration.commands.has(name);
  }

  load(configuration: Configuration): void {
    const ids = this.ids.idsFor([...configuration.commands.keys()]);
    this.instances = [...ids].flatMap(([name, id]) => {
      const command = configuration.commands.get(name);
      if (!command) return [];
      const instance = this.#everSeen.get(name) ?? new CommandInstance(id, name, command);
      instance.command = command;
      this.#everSeen.set(name, instance);
      return [instance];
    });
    this.configuration = configuration;
    this.loads++;
  }
}
