import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { Account } from '../os/accounts.js';
import {
  lackedCapabilities,
  maskOf,
  ownCapabilities,
  type Capability,
  type CapabilityMask,
} from '../os/capabilities.js';
import { lastErrno } from '../os/libc.js';
import { PR_CAPBSET_DROP, prctl } from '../os/prctl.js';

const NO_SUCH_CAPABILITY = 1000;
let mayCutBounds: boolean | undefined;

/** The absolute path of a program that runs before the drop, and so is never looked for in a `PATH`. */
export function systemProgram(name: string, packageName: string): string {
  const path = [`/usr/bin/${name}`, `/bin/${name}`].find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`${name}, from ${packageName}, is not installed`);
  return path;
}

/**
 * The words to put before a program so that it runs as `account`; none if this process already is that. With
 * `capabilities`, it has exactly those, even as root, and no setuid program gives it more. Throws if that cannot be.
 */
export function setprivPrefix(account: Account, capabilities?: readonly Capability[]): string[] {
  const ids = idOptions(account);
  if (ids.length === 0 && !capabilities) return [];
  const rights = capabilities
    ? exactCapabilityOptions(account, capabilities)
    : capabilityOption('inh-caps', 0n, ownCapabilities().inheritable);
  return [systemProgram('setpriv', 'util-linux'), ...ids, ...rights, '--'];
}

function idOptions({ name, uid, gid, groups }: Account): string[] {
  const ownUid = process.geteuid?.();
  if (ownUid !== 0) {
    if (ownUid === uid) return [];
    throw new Error(`it runs as ${name}, and an unprivileged agent runs only its own user's commands`);
  }
  const wanted = new Set([gid, ...groups]);
  // Node lists the effective gid among the groups.
  const held = new Set(process.getgroups?.());
  if (uid === 0 && gid === process.getegid?.() && isDeepStrictEqual(wanted, held)) return [];
  return [
    `--reuid=${asNumber(uid)}`,
    `--regid=${asNumber(gid)}`,
    `--groups=${[...wanted].map(asNumber).join(',')}`,
  ];
}

/**
 * setpriv tries each id as a name first. No account's name starts with a plus, and the space has systemd's name
 * service say so at once, without a search.
 */
function asNumber(id: number): string {
  return ` +${id}`;
}

/** The ambient set carries capabilities over an exec. Root would get its whole bounding set there, so that is cut. */
function exactCapabilityOptions({ uid }: Account, capabilities: readonly Capability[]): string[] {
  const [lacked] = lackedCapabilities(capabilities);
  if (lacked) throw new Error(`it needs the capability ${lacked}, which the agent does not have`);
  // SELinux can refuse setpcap to a process that holds it. The kernel checks the right before the number.
  mayCutBounds ??= prctl(PR_CAPBSET_DROP, NO_SUCH_CAPABILITY) < 0 && lastErrno() === constants.errno.EINVAL;
  if (uid === 0 && !mayCutBounds) {
    throw new Error("root's capabilities cannot be taken away, as the agent may not use setpcap");
  }
  const wanted = maskOf(capabilities);
  const { inheritable, bounding } = ownCapabilities();
  return [
    '--no-new-privs',
    ...capabilityOption('inh-caps', wanted, inheritable & ~wanted),
    ...capabilityOption('ambient-caps', wanted, 0n),
    ...(mayCutBounds ? capabilityOption('bounding-set', 0n, bounding & ~wanted) : []),
  ];
}

/** By number: a setpriv that is older than the kernel lacks the newer names, and may then refuse `-all`. */
function capabilityOption(option: string, add: CapabilityMask, drop: CapabilityMask): string[] {
  const changes = [...numbersIn(drop).map((n) => `-cap_${n}`), ...numbersIn(add).map((n) => `+cap_${n}`)];
  return changes.length > 0 ? [`--${option}=${changes.join(',')}`] : [];
}

function numbersIn(mask: CapabilityMask): number[] {
  return [...mask.toString(2)].reverse().flatMap((bit, number) => (bit === '1' ? [number] : []));
}
