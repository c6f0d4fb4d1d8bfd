import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Accounts that exist only inside a mount namespace, so the host keeps its own. They need root.
export const GROUPS = { perf: 61100, oncall: 61101 };
export const USERS = {
  bob: { uid: 61001, groups: [] },
  jane: { uid: 61002, groups: [] },
  profiler: { uid: 61003, groups: ['perf'] },
  responder: { uid: 61004, groups: ['perf', 'oncall'] },
  outsider: { uid: 61005, groups: [] },
};

/** Writes `passwd` and `group` into the folder, and returns a command prefix that runs a program with them. */
export function withAccounts(folder) {
  const users = Object.entries(USERS);
  const membersOf = (group) => users.filter(([, { groups }]) => groups.includes(group)).map(([name]) => name);
  const added = {
    passwd: users.map(([name, { uid }]) => `${name}:x:${uid}:${uid}::/home/${name}:/bin/sh\n`),
    group: [
      ...users.map(([name, { uid }]) => `${name}:x:${uid}:\n`),
      ...Object.entries(GROUPS).map(([name, gid]) => `${name}:x:${gid}:${membersOf(name)}\n`),
    ],
  };
  for (const [file, lines] of Object.entries(added)) {
    // Ours come first, so that they win over a host account of the same name.
    writeFileSync(join(folder, file), lines.join('') + readFileSync(`/etc/${file}`, 'utf8'), { mode: 0o644 });
  }
  const script = 'mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/group" /etc/group && exec "$@"';
  return ['unshare', '--mount', 'sh', '-c', script, folder];
}

/** A command prefix that runs a program as one of these users. */
export function asUser(name) {
  const { uid } = USERS[name];
  return ['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];
}
