import { readFileSync } from 'node:fs';
import { messageOf } from '../model/errors.js';

/** A `PCP_*` setting, as PCP's own tools find it: in the environment, then in `$PCP_CONF` or `/etc/pcp.conf`. */
export function pcpSetting(name: `PCP_${string}`, env: NodeJS.ProcessEnv = process.env): string {
  const override = env[name];
  if (override) return override;
  const file = env.PCP_CONF ?? `${env.PCP_DIR ?? ''}/etc/pcp.conf`;
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (cause) {
    throw new Error(`cannot read PCP's settings (${messageOf(cause)}); is PCP installed?`, { cause });
  }
  const value = new RegExp(`^${name}=(.*)$`, 'm').exec(text)?.[1]?.trim();
  if (!value) throw new Error(`${file} does not set ${name}`);
  return value.replace(/^(["'])(.*)\1$/, '$2');
}
