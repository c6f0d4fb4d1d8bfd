import koffi from 'koffi';
import { libcOffLoop, systemError } from './libc.js';
import { lookupLane, rememberedFor } from './lookup-lane.js';

export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  /** Every group of the account, `gid` included. */
  readonly groups: readonly number[];
  readonly home: string;
  readonly shell: string;
}

interface Passwd {
  name: string;
  uid: number;
  gid: number;
  home: string | null;
  shell: string | null;
}

/** The shape of `getpwnam_r` and its kin, which keep an entry's strings in the caller's buffer. */
type EntryCall<Key> = (
  key: Key,
  entry: Buffer,
  strings: Buffer,
  size: number,
  found: unknown[],
) => Promise<number>;

const ENOENT = 2;
const ESRCH = 3;
const ERANGE = 34;
// A group's entry lists all of its members.
const MAX_ENTRY_BYTES = 64 << 20;
const STRUCT_BYTES = 64;

const PASSWD = koffi.struct({
  name: 'const char *',
  password: 'void *',
  uid: 'uint32_t',
  gid: 'uint32_t',
  gecos: 'void *',
  home: 'const char *',
  shell: 'const char *',
});
const GROUP = koffi.struct({ name: 'void *', password: 'void *', gid: 'uint32_t', members: 'void *' });

const getpwnam: EntryCall<string> = libcOffLoop(
  'int getpwnam_r(const char *, void *, void *, size_t, _Out_ void **)',
);
const getpwuid: EntryCall<number> = libcOffLoop(
  'int getpwuid_r(uint32_t, void *, void *, size_t, _Out_ void **)',
);
const getgrnam: EntryCall<string> = libcOffLoop(
  'int getgrnam_r(const char *, void *, void *, size_t, _Out_ void **)',
);
const getgrouplist = libcOffLoop<[string, number, Uint32Array, [number]], number>(
  'int getgrouplist(const char *, uint32_t, void *, _Inout_ int *)',
);

// Each lookup gives undefined for "no such account" and rejects when the name service fails.
// Together the lanes leave some of the agent's 16 pool threads free, however many lookups hang.

export const findUser = lookupLane(4, async (name: string) => toAccount(await readEntry(getpwnam, name)));

/** For sources, thousands of which may start as one user. A store must ask afresh, with `findUser`. */
export const findRecentUser = rememberedFor(5000, findUser);

export const findUserById = lookupLane(4, async (uid: number) => toAccount(await readEntry(getpwuid, uid)));

export const findUserId = lookupLane(2, async (name: string) => {
  const entry = await readEntry(getpwnam, name);
  return entry && (koffi.decode(entry, PASSWD) as Passwd).uid;
});

export const findGroupId = lookupLane(2, async (name: string) => {
  const entry = await readEntry(getgrnam, name);
  return entry && (koffi.decode(entry, GROUP) as { gid: number }).gid;
});

/** The entry's struct, then the strings that it points to: one buffer, so that they live equally long. */
async function readEntry<Key>(call: EntryCall<Key>, key: Key): Promise<Buffer | undefined> {
  // C would read only as far as the NUL, and find another account.
  if (typeof key === 'string' && key.includes('\0')) return undefined;
  for (let size = 2048; ; size *= 8) {
    const entry = Buffer.alloc(STRUCT_BYTES + size);
    const found = [null];
    const errno = await call(key, entry, entry.subarray(STRUCT_BYTES), size, found);
    if (errno === 0) return found[0] ? entry : undefined;
    if (errno === ENOENT || errno === ESRCH) return undefined;
    if (errno !== ERANGE || size >= MAX_ENTRY_BYTES) throw systemError(`looking up ${String(key)}`, errno);
  }
}

async function toAccount(entry: Buffer | undefined): Promise<Account | undefined> {
  if (!entry) return undefined;
  const { name, uid, gid, home, shell } = koffi.decode(entry, PASSWD) as Passwd;
  return { name, uid, gid, groups: await groupsOf(name, gid), home: home || '/', shell: shell || '/bin/sh' };
}

async function groupsOf(name: string, gid: number, room = 64): Promise<number[]> {
  const groups = new Uint32Array(room);
  const count: [number] = [room];
  if ((await getgrouplist(name, gid, groups, count)) >= 0) return [...new Set(groups.subarray(0, count[0]))];
  if (count[0] <= room) throw new Error(`cannot list the groups of ${name}`);
  return groupsOf(name, gid, count[0]);
}
