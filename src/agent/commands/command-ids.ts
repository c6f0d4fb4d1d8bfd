import { closeSync, constants, openSync, readSync } from 'node:fs';
import { IdFile } from '../../os/id-file.js';
import { UnreadableState, type StateFormat } from '../../os/state-file.js';

const MAX_ID = 2 ** 31 - 1;
/** Far above the ids that have been saved. */
const FIRST_PASSING_ID = 2 ** 30;
const MAX_STOCK_FILE_BYTES = 2 ** 20;

type Pairs = [name: string, id: number][];

const isId = (id: unknown): boolean =>
  typeof id === 'number' && Number.isInteger(id) && id >= 0 && id <= MAX_ID;

export const COMMAND_IDS_FORMAT: StateFormat<{ commands: Pairs }> = {
  version: 1,
  parse({ commands }) {
    const isPair = (pair: unknown): boolean =>
      Array.isArray(pair) && typeof pair[0] === 'string' && isId(pair[1]);
    if (!Array.isArray(commands) || !commands.every(isPair))
      throw new Error('it holds no list of names and ids');
    const pairs = commands as Pairs;
    if (new Set(new Map(pairs).values()).size < pairs.length)
      throw new Error('a name or an id appears twice');
    return { commands: pairs };
  },
};

/** Gives each command name one instance id for good. A name new to us inherits the id that the stock agent saved. */
export class CommandIds {
  /** Undefined if the file cannot be read. Ids then last only until the agent stops, and nothing is saved. */
  #file: IdFile<{ commands: Pairs }> | undefined;
  #ids: Map<string, number> | undefined;

  constructor(
    path: string,
    private readonly stockPath: string,
    private readonly warn: (message: string) => void,
  ) {
    this.#file = new IdFile(path, COMMAND_IDS_FORMAT, warn);
  }

  /** The first call reads the file. */
  idsFor(names: readonly string[]): ReadonlyMap<string, number> {
    this.#ids ??= new Map(this.#load());
    const ids = this.#ids;
    const newNames = names.filter((name) => !ids.has(name));
    if (newNames.length === 0) return this.#ids;
    const stock = this.#file ? readStockIds(this.stockPath) : new Map<string, number>();
    const taken = new Set(this.#ids.values());
    // Old archives know the stock ids by their names, so a fresh id avoids those too.
    const reserved = new Set(stock.values());
    let fresh = this.#file ? 0 : FIRST_PASSING_ID;
    for (const name of newNames) {
      while (taken.has(fresh) || reserved.has(fresh)) fresh++;
      const inherited = stock.get(name);
      const id = inherited === undefined || taken.has(inherited) ? fresh : inherited;
      taken.add(id);
      ids.set(name, id);
    }
    this.#file?.save({ commands: [...ids] });
    return ids;
  }

  close(): void {
    this.#file?.close();
  }

  #load(): Pairs | undefined {
    try {
      return this.#file?.load()?.commands;
    } catch (error) {
      if (!(error instanceof UnreadableState)) throw error;
      this.warn(
        `${error.message}; commands have other instance ids until the agent restarts and can read it`,
      );
      return (this.#file = undefined);
    }
  }
}

/** After a header, each line is an id, a time and a name. User `pcp` can write the file, so only ids are taken from it. */
function readStockIds(path: string): Map<string, number> {
  const bytes = Buffer.allocUnsafe(MAX_STOCK_FILE_BYTES);
  let length = 0;
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    length = readSync(fd, bytes);
  } catch {
    // Most hosts never ran the stock agent.
  }
  if (fd !== undefined) closeSync(fd);
  const entries = bytes.toString('utf8', 0, length).matchAll(/\n(\d+) \d+ ([^\n]+)(?=\n)/g);
  return new Map(
    [...entries].map(([, id, name = '']) => [name, Number(id)] as const).filter(([, id]) => isId(id)),
  );
}
