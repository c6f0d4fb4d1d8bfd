import { createHash } from 'node:crypto';

/** The domain that PCP reserves for imported data. */
export const IMPORT_DOMAIN = 245;

/**
 * A number from 0 to `max` that depends on the name, not on the order of declaration: PCP reads a folder of
 * archives as one only if their ids agree. Of two names that clash, the later takes the next free number.
 */
export function stableId(name: string, max: number, isTaken: (id: number) => boolean): number {
  let id = createHash('sha256').update(name).digest().readUInt32BE() % (max + 1);
  while (isTaken(id)) id = (id + 1) % (max + 1);
  return id;
}
