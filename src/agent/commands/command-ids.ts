import { closeSync, constants, openSync, readSync } from 'node:fs';
import { StateFile, type StateFormat } from '../../os/state-file.js';

const MAX_ID = 2 ** 31 - 1;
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
  readonly #file: StateFile<{ commands: Pairs }>;
  readonly #ids: Map<string, number>;

  constructor(
    path: string,
    private readonly stockPath: string,
    warn: (message: string) => void,
  ) {
    this.#file = new StateFile(path, COMMAND_IDS_FORMAT, warn);
    this.#ids = new Map(this.#file.load()?.commands);
  }

  idsFor(names: readonly string[]): ReadonlyMap<string, number> {
    const newNames = names.filter((name) => !this.#ids.has(name));
    if (newNames.length === 0) return this.#ids;
    const stock = readStockIds(this.stockPath);
    const taken = new Set(this.#ids.values());
    // Old archives know the stock ids by their names, so a fresh id avoids those too.
    const reserved = new Set(stock.values());
    let fresh = 0;
    for (const name of newNames) {
      while (taken.has(fresh) || reserved.has(fresh)) fresh++;
      const inherited = stock.get(name);
      const id = inherited === undefined || taken.has(inherited) ? fresh : inherited;
      taken.add(id);
      this.#ids.set(name, id);
    }
    // At once, so that no client learns an id that a crash could undo; then through to the disk.
    const state = { commands: [...this.#ids] };
    this.#file.saveNow(state);
    void this.#file.save(state);
    return this.#ids;
  }
}

/** After a header, each line is an id, a time and a name. User `pcp` can write the file, so it is trusted for no more. */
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
