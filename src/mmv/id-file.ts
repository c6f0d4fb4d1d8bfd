import { randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import { MAX_ITEM } from '../model/ids.js';
import { warn } from './check.js';
import { replaceFile } from './folder.js';
import { MAX_VALUES } from './format.js';
import { withFileLock } from './lock.js';

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR } = fs.constants;

const VERSION = 1;
/** A declared instance's id is its position, so all of those are lower. */
const FIRST_ADDED_ID = 2 ** 16;
const MAX_ID = 2 ** 31 - 1;

/** The next instance's id follows that of the last `instance` or `skip`. */
type Entry = readonly [kind: 'instance' | 'item' | 'skip', name: string, id: number];

/** With no record of the ids that were given before, it is best to start far from wherever they were. */
const anywhere = (): number => randomInt(FIRST_ADDED_ID, 2 ** 30);

const linesOf = (lines: readonly unknown[]): string =>
  lines.map((line) => `${JSON.stringify(line)}\n`).join('');

/**
 * The ids that a file's programs have given to names. pmlogger asks for an id's name only once, so an id must never pass
 * to another name: not after a removal or a restart, nor between an old and a new process that run side by side.
 *
 * They are in `.NAME.ids`, which the agent skips: a line with the version, then one for each name. A writer locks it,
 * reads what others have appended, and appends its own before anyone can see them. If the file cannot be used, ids last
 * only as long as this object.
 */
export class IdFile {
  private readonly known = { instance: new Map<string, number>(), item: new Map<string, number>() };
  private lastInstance = anywhere();
  private path: string | undefined;
  private fd: number | undefined;
  private bytesRead = 0;

  /** Given no MMV file's path, it saves nothing. */
  constructor(mmvPath: string) {
    if (mmvPath) this.path = join(dirname(mmvPath), `.${basename(mmvPath)}.ids`);
    // Opens it at once, as the program may be about to give up its privileges.
    this.record(() => []);
  }

  instanceIds(names: readonly string[]): number[] {
    const { instance } = this.known;
    if (names.some((name) => !instance.has(name))) {
      this.record(() => {
        let id = this.lastInstance;
        const unknown = [...new Set(names)].filter((name) => !instance.has(name));
        return unknown.map((name) => ['instance', name, (id = id < MAX_ID ? id + 1 : FIRST_ADDED_ID)]);
      });
    }
    return names.map((name) => instance.get(name)!);
  }

  /** Undefined once every item is taken. */
  item(name: string): number | undefined {
    const { item } = this.known;
    if (!item.has(name)) {
      this.record(() => {
        const next = Math.max(-1, ...item.values()) + 1;
        return item.has(name) || next > MAX_ITEM ? [] : [['item', name, next]];
      });
    }
    return item.get(name);
  }

  close(): void {
    this.path = undefined;
    this.closeFile();
  }

  /** Takes the entries that `choose` gives once it knows all the earlier ones. */
  private record(choose: () => Entry[]): void {
    const { path } = this;
    try {
      if (path) return this.recordIn(path, choose);
    } catch (error) {
      warn(`cannot keep ids in ${path} (${messageOf(error)}), so they will change at the next start`);
      this.close();
      this.lastInstance = anywhere();
    }
    this.forgetOldest();
    for (const entry of choose()) this.take(entry);
  }

  private recordIn(path: string, choose: () => Entry[]): void {
    const fd = (this.fd ??= openAsOwn(path));
    const isDone = withFileLock(fd, () => {
      const { nlink, size } = fs.fstatSync(fd);
      if (nlink === 0) return false;
      const isSound = this.catchUp(path, fd, size);
      if (!isSound || this.forgetOldest()) {
        const entries = (['item', 'instance'] as const).flatMap((kind) =>
          [...this.known[kind]].map((entry) => [kind, ...entry]),
        );
        replaceFile(path, linesOf([{ version: VERSION }, ...entries, ['skip', '', this.lastInstance]]));
        return false;
      }
      const entries = choose();
      const text = linesOf(entries);
      fs.writeFileSync(fd, text);
      this.bytesRead += Buffer.byteLength(text);
      for (const entry of entries) this.take(entry);
      return true;
    });
    if (isDone) return;
    // Another file has the name by now, whether from us or from another writer.
    this.closeFile();
    this.recordIn(path, choose);
  }

  /** Reads the lines that are new to us. False if the file is empty or damaged, and so must be written afresh. */
  private catchUp(path: string, fd: number, size: number): boolean {
    if (size === 0 || size < this.bytesRead) return false;
    const bytes = Buffer.alloc(size - this.bytesRead);
    fs.readSync(fd, bytes, 0, bytes.length, this.bytesRead);
    const lines = bytes.toString().split('\n');
    const isFirstRead = this.bytesRead === 0;
    this.bytesRead = size;
    let isSound = lines.pop() === '';
    if (isFirstRead) isSound = this.takeHeader(parseLine(lines.shift())) && isSound;
    for (const entry of lines.map(parseLine)) {
      if (isEntry(entry)) this.take(entry);
      else isSound = false;
    }
    if (isSound) return true;
    warn(`${path} was damaged; the names that were lost from it get new ids`);
    this.lastInstance = anywhere();
    return false;
  }

  private takeHeader(header: unknown): boolean {
    const { version } = (header ?? {}) as Record<string, unknown>;
    if (typeof version === 'number' && version > VERSION)
      throw new Error(`its version, ${version}, is too new`);
    if (version !== VERSION) return false;
    // The file is the judge: another writer may have forgotten names, and then given them other ids.
    this.known.instance.clear();
    this.known.item.clear();
    return true;
  }

  private take([kind, name, id]: Entry): void {
    if (kind !== 'skip') this.known[kind].set(name, id);
    if (kind !== 'item') this.lastInstance = id;
  }

  /** Names may come and go without end. One that is forgotten gets a new id if it returns, which misleads nobody. */
  private forgetOldest(): boolean {
    const { instance } = this.known;
    if (instance.size <= 2 * MAX_VALUES) return false;
    for (const name of instance.keys()) if (instance.size > MAX_VALUES) instance.delete(name);
    return true;
  }

  private closeFile(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
    this.bytesRead = 0;
  }
}

function parseLine(line = ''): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

const isWithin = (value: unknown, min: number, max: number): boolean =>
  typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max;

function isEntry(line: unknown): line is Entry {
  const [kind, name, id] = Array.isArray(line) ? (line as unknown[]) : [];
  if (typeof name !== 'string') return false;
  if (kind === 'item') return isWithin(id, 0, MAX_ITEM);
  return (kind === 'instance' || kind === 'skip') && isWithin(id, FIRST_ADDED_ID, MAX_ID);
}

/** A file that the program left when it ran as another user is taken over, as its MMV file is. */
function openAsOwn(path: string): number {
  const open = (flags: number): number => fs.openSync(path, flags | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    return open(O_RDWR | O_APPEND | O_CREAT);
  } catch (error) {
    if (errnoOf(error) !== 'EACCES') throw error;
  }
  const theirs = open(O_RDONLY);
  try {
    replaceFile(path, fs.readFileSync(theirs, 'utf8'));
  } finally {
    fs.closeSync(theirs);
  }
  return open(O_RDWR | O_APPEND);
}
