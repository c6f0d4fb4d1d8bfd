import { formatDuration } from '../model/duration.js';
import type { Command, Confinement } from './command.js';

/** What `pipe.command.usage`, `check --json` and the log show. A key that the command lacks is left out. */
export function confinementOf({ capabilities, limits }: Command): Confinement {
  return { ...(capabilities && { capabilities }), ...(limits && { limits }) };
}

/** Phrases such as `capabilities: net_raw` and `memory: 512m`, with the values spelt as in YAML. */
export function describeConfinement({ capabilities, limits = {} }: Confinement): string[] {
  const { memory, cpu, nice } = limits;
  return [
    capabilities && `capabilities: ${capabilities.join(' ') || 'none'}`,
    memory !== undefined && `memory: ${formatSize(memory)}`,
    cpu !== undefined && `cpu: ${formatDuration(cpu * 1000)}`,
    nice !== undefined && `nice: ${nice}`,
  ].filter((phrase) => typeof phrase === 'string');
}

function formatSize(bytes: number): string {
  const power = [3, 2, 1].find((exponent) => bytes % 1024 ** exponent === 0) ?? 0;
  return `${bytes / 1024 ** power}${['', 'k', 'm', 'g'][power]}`;
}
