import { libc, systemError } from './libc.js';

// Node's own spawn forks, which copies the page tables and stalls the loop for milliseconds. posix_spawn does not.
type Strings = (string | null)[];
const posixSpawn = libc<
  (pid: Int32Array, path: string, files: Buffer, attributes: Buffer, argv: Strings, env: Strings) => number
>('int posix_spawn(void *, const char *, void *, void *, const char **, const char **)');
const initFiles = libc<(files: Buffer) => number>('int posix_spawn_file_actions_init(void *)');
const freeFiles = libc<(files: Buffer) => number>('int posix_spawn_file_actions_destroy(void *)');
const addDup = libc<(files: Buffer, from: number, to: number) => number>(
  'int posix_spawn_file_actions_adddup2(void *, int, int)',
);
const addOpen = libc<(files: Buffer, fd: number, path: string, flags: number, mode: number) => number>(
  'int posix_spawn_file_actions_addopen(void *, int, const char *, int, int)',
);
const initAttributes = libc<(attributes: Buffer) => number>('int posix_spawnattr_init(void *)');
const setFlags = libc<(attributes: Buffer, flags: number) => number>(
  'int posix_spawnattr_setflags(void *, short)',
);
const setDefaultSignals = libc<(attributes: Buffer, signals: Buffer) => number>(
  'int posix_spawnattr_setsigdefault(void *, void *)',
);
const waitid = libc<(kind: number, pid: number, info: Int32Array, options: number) => number>(
  'int waitid(int, int, void *, int)',
);

const [SPAWN_SETSIGDEF, SPAWN_SETSIGMASK, SPAWN_SETSID] = [0x04, 0x08, 0x80];
const [P_PID, WNOHANG, WEXITED, WNOWAIT, CLD_EXITED] = [1, 1, 4, 0x1000000, 1];
const O_RDWR = 2;
/** Word offsets in a 64-bit siginfo_t. */
const [SI_CODE, SI_PID, SI_STATUS] = [2, 4, 6];

const files = Buffer.alloc(512);
const attributes = Buffer.alloc(512);
const info = new Int32Array(32);
initAttributes(attributes);
setFlags(attributes, SPAWN_SETSIGDEF | SPAWN_SETSIGMASK | SPAWN_SETSID);
setDefaultSignals(attributes, Buffer.alloc(128, 0xff));

export type Exit = { readonly code: number } | { readonly signal: number };

export interface Program {
  /** The first is an absolute path. */
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** What the child gets as descriptors 0, 1, 2 and so on; `null` for `/dev/null`. */
  readonly descriptors: readonly (number | null)[];
}

const awaited = new Map<number, (exit: Exit) => void>();

process.on('SIGCHLD', () => {
  for (const [pid, onExit] of awaited) {
    info.fill(0);
    waitid(P_PID, pid, info, WEXITED | WNOHANG | WNOWAIT);
    if (info[SI_PID] !== pid) continue;
    awaited.delete(pid);
    const status = info[SI_STATUS] ?? 0;
    onExit(info[SI_CODE] === CLD_EXITED ? { code: status } : { signal: status });
  }
});

/**
 * Starts a program as the leader of a new session and process group, with default signal handling, and returns
 * its pid. It stays a zombie until `reap`, so until then that number cannot come to mean a stranger's group.
 */
export function spawnLeader({ argv, env, descriptors }: Program, onExit: (exit: Exit) => void): number {
  const pid = new Int32Array(1);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  if ([...argv, ...variables].some((text) => text.includes('\0'))) throw new Error('an argument holds a NUL');
  initFiles(files);
  descriptors.forEach((fd, to) =>
    fd === null ? addOpen(files, to, '/dev/null', O_RDWR, 0) : addDup(files, fd, to),
  );
  const errno = posixSpawn(pid, argv[0] ?? '', files, attributes, [...argv, null], [...variables, null]);
  freeFiles(files);
  const [started = 0] = pid;
  if (errno !== 0) throw systemError(`spawn ${argv[0]}`, errno);
  awaited.set(started, onExit);
  return started;
}

/** Releases the pid of a child that has exited. */
export function reap(pid: number): void {
  waitid(P_PID, pid, info, WEXITED | WNOHANG);
}

const kill = libc<(pid: number, signal: number) => number>('int kill(int, int)');

/** Signals a process group, and says whether it had a member. Signal 0 only asks. */
export function signalGroup(leader: number, signal: number): boolean {
  return kill(-leader, signal) === 0;
}
