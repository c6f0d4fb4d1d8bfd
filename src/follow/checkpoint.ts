import * as z from 'zod/mini';
import { count, listOf } from '../model/shape.js';

const path = z.string().check(z.regex(/^\/[^\0]{0,4096}$/));
const base64 = z.string().check(z.regex(/^[\w+/]{0,400}={0,2}$/));

/** A log chooses how long its header is, and so how large a parser's state. Past this in all, states are not saved. */
const MAX_STATE_BYTES = 8 * 2 ** 20;
const MAX_STATE_DEPTH = 16;

const isShallow = (value: unknown, depth: number): boolean =>
  typeof value !== 'object' ||
  (depth > 0 && Object.values(value ?? {}).every((member) => isShallow(member, depth - 1)));

/** Only a parser understands it, but the agent must be able to hold it and write it out again. */
export const parserState = z.optional(
  z
    .unknown()
    .check(
      z.refine(
        (state) =>
          isShallow(state, MAX_STATE_DEPTH) && JSON.stringify(state ?? null).length <= MAX_STATE_BYTES,
      ),
    ),
);

/** How far one file has been counted, and enough of its content to know it again. */
export const fileCheckpoint = z
  .object({
    id: count,
    /** Its log's name, with symlinks resolved. The file itself may have been renamed since. */
    path,
    /** The name by which a pattern last matched it, if that differs. */
    name: z.optional(path),
    /**
     * In decimal. The device is left out, since its number may change at a reboot and `path` implies it.
     * Absent once the file was truncated or removed: the content can then turn up only in a copy.
     */
    inode: z.optional(z.string().check(z.regex(/^\d{1,20}$/))),
    /** When that inode was given out, if the file system records it. */
    born: z.optional(z.number()),
    /** The start of the first line that has not been counted. In a gzip file, it counts unpacked bytes. */
    offset: count,
    /** The parser's state there, such as a header's column names. At offset 0, that of the file before. */
    table: parserState,
    /** Its first bytes, and the last ones before `end`. */
    head: base64,
    tail: base64,
    end: count,
    /** When it was last written, in ms since the epoch, and its size on disk, both as last seen. */
    mtime: z.optional(z.number()),
    size: z.optional(count),
    /**
     * Absent while there may be more to count.
     * - `done`: all of it has been counted.
     * - `copy`: its lines are counted in another file.
     * - `foreign`: it only has a rotated name. It is a neighbour, or older than the first scan.
     */
    role: z.optional(z.enum(['done', 'copy', 'foreign'])),
  })
  .check(z.refine(({ offset, end }) => offset <= end));

export type FileCheckpoint = Readonly<z.infer<typeof fileCheckpoint>>;

const scope = {
  /** The patterns that have been searched, one on each line. What any other matches is met for the first time. */
  pattern: z.string(),
  /** A rotated file that was last written before this time, in ms since the epoch, has been dealt with. */
  seenUntil: count,
  /** In place of files: the journal's last entry that was counted, and the parser's state after it. */
  journal: z.optional(z.object({ cursor: z.string().check(z.regex(/^[\w=;]{0,512}$/)), state: parserState })),
};

/** All that a follower needs to go on where another stopped. */
export const followCheckpoint = z.object({ ...scope, positions: z.array(fileCheckpoint) });
export type FollowCheckpoint = z.infer<typeof followCheckpoint>;

/** With room to spare above what the follower's own limits allow. */
export const MAX_CHECKPOINTS = 10_000;

/** What has changed in it. */
export const checkpointPatch = z.object({
  ...scope,
  changed: listOf(fileCheckpoint, MAX_CHECKPOINTS),
  forgotten: listOf(count, 2 * MAX_CHECKPOINTS),
});
export type CheckpointPatch = z.infer<typeof checkpointPatch>;

/** A follower's checkpoints. The worker changes them, and the agent's copy takes the patches. */
export class Checkpoints {
  pattern: string;
  seenUntil: number;
  journal: FollowCheckpoint['journal'];
  readonly #files = new Map<number, FileCheckpoint>();
  readonly #stateBytes = new Map<number, number>();
  #allStateBytes = 0;
  #unsent = new Set<number>();
  #sentScope: string;

  constructor(
    { pattern, seenUntil, journal, positions }: FollowCheckpoint = {
      pattern: '',
      seenUntil: 0,
      positions: [],
    },
  ) {
    [this.pattern, this.seenUntil, this.journal] = [pattern, seenUntil, journal];
    for (const position of positions) this.put(position);
    this.#unsent.clear();
    this.#sentScope = this.#scope();
  }

  get files(): ReadonlyMap<number, FileCheckpoint> {
    return this.#files;
  }

  put(file: FileCheckpoint): void {
    const { id, table } = file;
    const earlier = this.#files.get(id);
    if (earlier === file) return;
    const isNewState = table !== earlier?.table;
    const fits = !isNewState || this.#weigh(id, table);
    this.#files.set(id, fits ? file : { ...file, table: undefined });
    this.#unsent.add(id);
  }

  forget(id: number): void {
    this.#weigh(id, undefined);
    this.#files.delete(id);
    this.#unsent.add(id);
  }

  /** What has changed since the last call, if anything has. */
  takePatch(): CheckpointPatch | undefined {
    const ids = [...this.#unsent];
    if (ids.length === 0 && this.#sentScope === this.#scope()) return undefined;
    this.#unsent = new Set();
    this.#sentScope = this.#scope();
    const changed = ids.flatMap((id) => this.#files.get(id) ?? []);
    const forgotten = ids.filter((id) => !this.#files.has(id));
    return { pattern: this.pattern, seenUntil: this.seenUntil, changed, forgotten };
  }

  applyPatch({ pattern, seenUntil, journal, changed, forgotten }: CheckpointPatch): void {
    [this.pattern, this.seenUntil, this.journal] = [pattern, seenUntil, journal];
    for (const id of forgotten) this.forget(id);
    for (const file of changed) this.put(file);
    this.#unsent.clear();
  }

  toJSON(): FollowCheckpoint {
    const { pattern, seenUntil, journal } = this;
    return { pattern, seenUntil, journal, positions: [...this.#files.values()] };
  }

  #scope(): string {
    return `${this.seenUntil} ${this.pattern}`;
  }

  /** Says whether there is room for this state in place of the file's last. */
  #weigh(id: number, state: unknown): boolean {
    const bytes = state === undefined ? 0 : JSON.stringify(state).length;
    this.#allStateBytes -= this.#stateBytes.get(id) ?? 0;
    this.#stateBytes.delete(id);
    if (bytes === 0 || this.#allStateBytes + bytes > MAX_STATE_BYTES) return bytes === 0;
    this.#stateBytes.set(id, bytes);
    this.#allStateBytes += bytes;
    return true;
  }
}
