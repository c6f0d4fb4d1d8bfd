import { join } from 'node:path';
import { pcpSetting } from '../os/pcp-conf.js';

export type Address = { readonly path: string } | { readonly host: string; readonly port: number };

const PMCD_PORT = 44321;

/** Reads what PCP's tools take after `-h`. No host means this machine's socket, never TCP. */
export function parseHost(spec = 'local:', env: NodeJS.ProcessEnv = process.env): Address {
  if (spec.startsWith('pcps:')) throw new Error(`"${spec}" asks for TLS, which pcp-pipe does not support`);
  const socket = /^(?:unix|local):(?:\/\/)?(.*)$/s.exec(spec)?.[1];
  if (socket === '') return { path: env.PMCD_SOCKET || join(pcpSetting('PCP_RUN_DIR', env), 'pmcd.socket') };
  if (socket !== undefined) return { path: socket };

  const [, bracketed, plain, portText = env.PMCD_PORT?.split(',')[0] || PMCD_PORT] =
    /^(?:pcp:\/\/)?(?:\[([\w:.%]+)\]|([\w.-]+))(?::(\d+))?$/.exec(spec) ?? [];
  const host = bracketed ?? plain;
  const port = Number(portText);
  if (host && Number.isInteger(port) && port >= 1 && port <= 0xffff) return { host, port };
  const hint = /[?@]/.test(spec) ? ' (logins, containers and pmproxy are not supported)' : '';
  throw new Error(`"${spec}" is not a host: use HOST, HOST:PORT, [IPV6]:PORT or unix:SOCKET${hint}`);
}

export function formatAddress(address: Address): string {
  if ('path' in address) return `unix:${address.path}`;
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}
