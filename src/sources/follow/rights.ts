import { libc, systemError } from '../../os/libc.js';

export interface Rights {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

// Each of these acts on the calling thread alone. The C library's own setgroups would change every thread.
const setfsuid = libc<(uid: number) => number>('uint32_t setfsuid(uint32_t)');
const setfsgid = libc<(gid: number) => number>('uint32_t setfsgid(uint32_t)');
const syscall = libc<(call: number, count: number, list: Uint32Array) => number>(
  'long syscall(long, long, void *)',
);
const getgroups = libc<(count: number, list: Uint32Array | null) => number>('int getgroups(int, void *)');
const capget = libc<(header: Uint32Array, sets: Uint32Array) => number>('int capget(void *, void *)');
const capset = libc<(header: Uint32Array, sets: Uint32Array) => number>('int capset(void *, void *)');

const SETGROUPS_CALLS: Partial<Record<NodeJS.Architecture, number>> = {
  x64: 116,
  arm64: 159,
  riscv64: 159,
  loong64: 159,
  ppc64: 81,
  s390x: 206,
  arm: 206,
  ia32: 206,
};

// Version 3, for this thread. The sets are two halves, each of effective, permitted and inheritable.
const CAPABILITY_HEADER = Uint32Array.of(0x20080522, 0);

interface ThreadRights {
  readonly uid: number;
  readonly gid: number;
  readonly groups: Uint32Array;
  readonly capabilities: Uint32Array;
}

let rootRights: ThreadRights | undefined;

/**
 * Runs `work` with only a user's rights over files. It must be synchronous throughout: no other JavaScript
 * can then run before our own rights are back, and Node's pool threads never see the change.
 */
export function withRights<Result>({ uid, gid, groups }: Rights, work: () => Result): Result {
  const ownUid = process.geteuid?.();
  if (uid === ownUid) return work();
  if (ownUid !== 0) throw new Error(`only root can read files as another user, and this is uid ${ownUid}`);
  const own = (rootRights ??= readOwnRights());
  // setfsuid leaves such capabilities as CAP_SYS_PTRACE in force, and they open files too.
  const noneInEffect = own.capabilities.map((set, index) => (index % 3 === 0 ? 0 : set));
  setGroups(Uint32Array.from(groups));
  try {
    setIdsAndCapabilities(uid, gid, noneInEffect);
    return work();
  } finally {
    restore(own);
  }
}

function restore(own: ThreadRights): void {
  try {
    setIdsAndCapabilities(own.uid, own.gid, own.capabilities);
    setGroups(own.groups);
  } catch {
    // Going on with a mixture of two users' rights would be worse than stopping.
    process.abort();
  }
}

function setIdsAndCapabilities(uid: number, gid: number, capabilities: Uint32Array): void {
  setfsgid(gid);
  setfsuid(uid);
  // These two never report failure, but each returns the id that was in force before it.
  if (setfsgid(gid) !== gid || setfsuid(uid) !== uid) throw new Error(`cannot act as uid ${uid}, gid ${gid}`);
  if (capset(CAPABILITY_HEADER, capabilities) !== 0) throw systemError('capset');
}

function setGroups(groups: Uint32Array): void {
  const call = SETGROUPS_CALLS[process.arch];
  if (call === undefined) throw new Error(`cannot read files as another user on ${process.arch}`);
  if (syscall(call, groups.length, groups) !== 0) throw systemError('setgroups');
}

function readOwnRights(): ThreadRights {
  const groups = new Uint32Array(getgroups(0, null));
  getgroups(groups.length, groups);
  const capabilities = new Uint32Array(6);
  if (capget(CAPABILITY_HEADER, capabilities) !== 0) throw systemError('capget');
  return { uid: process.geteuid!(), gid: process.getegid!(), groups, capabilities };
}
