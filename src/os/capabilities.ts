import { readFileSync } from 'node:fs';

/** The names in capabilities(7), each at its number. */
// prettier-ignore
export const CAPABILITIES = [
  'chown', 'dac_override', 'dac_read_search', 'fowner', 'fsetid', 'kill', 'setgid', 'setuid',
  'setpcap', 'linux_immutable', 'net_bind_service', 'net_broadcast', 'net_admin', 'net_raw', 'ipc_lock', 'ipc_owner',
  'sys_module', 'sys_rawio', 'sys_chroot', 'sys_ptrace', 'sys_pacct', 'sys_admin', 'sys_boot', 'sys_nice',
  'sys_resource', 'sys_time', 'sys_tty_config', 'mknod', 'lease', 'audit_write', 'audit_control', 'setfcap',
  'mac_override', 'mac_admin', 'syslog', 'wake_alarm', 'block_suspend', 'audit_read', 'perfmon', 'bpf',
  'checkpoint_restore',
] as const;

export type Capability = (typeof CAPABILITIES)[number];

/** Bit N stands for capability N, as in `/proc/PID/status`. */
export type CapabilityMask = bigint;

type OwnSets = Readonly<Record<'inheritable' | 'permitted' | 'bounding', CapabilityMask>>;

let own: OwnSets | undefined;

export function maskOf(capabilities: readonly Capability[]): CapabilityMask {
  return capabilities.reduce((mask, name) => mask | (1n << BigInt(CAPABILITIES.indexOf(name))), 0n);
}

/** The sets of this process, which never changes them. */
export function ownCapabilities(): OwnSets {
  if (own) return own;
  const status = readFileSync('/proc/self/status', 'latin1');
  const read = (key: string): bigint =>
    BigInt(`0x${new RegExp(`^${key}:\\s*(\\w+)`, 'm').exec(status)?.[1]}`);
  return (own = { inheritable: read('CapInh'), permitted: read('CapPrm'), bounding: read('CapBnd') });
}

/** Those that this process cannot pass on, because the kernel is too old for them or a container withholds them. */
export function lackedCapabilities(capabilities: readonly Capability[]): Capability[] {
  const { permitted, bounding } = ownCapabilities();
  return capabilities.filter((name) => (maskOf([name]) & permitted & bounding) === 0n);
}
