import { join } from 'node:path';
import * as z from 'zod/mini';
import { Checkpoints, checkpointPatch, followCheckpoint } from '../follow/checkpoint.js';
import { parseShape } from '../model/shape.js';
import { checkSnapshot, patchSnapshot, snapshotPatch, type Snapshot } from '../series/snapshot.js';

/** Leaves room, in a file name's 255 bytes, for the suffixes of drafts and of files set aside. */
const MAX_NAME_BYTES = 200;

export const STATE_VERSION = 1;

/** One commit, as it is appended. */
const record = z.object({ totals: snapshotPatch, follow: z.optional(checkpointPatch) });

/** One file holds both, so that no crash can leave the one ahead of the other. */
export interface SavedState {
  readonly totals: Snapshot | undefined;
  readonly follow: Checkpoints | undefined;
}

/** A path of its own for any name. A long one is cut into folders. */
export function statePath(stateFolder: string, command: string): string {
  const escaped = Buffer.from(command)
    .toString('latin1')
    .replace(/[^\w-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const parts = escaped.match(new RegExp(`.{1,${MAX_NAME_BYTES}}`, 'g')) ?? [];
  return join(stateFolder, 'sources', `${parts.join('/')}.json`);
}

/** A state file with the records that were appended to it. Throws if either is damaged. */
export function parseState(saved: Record<string, unknown>, appended: readonly unknown[]): SavedState {
  const records = parseShape(z.array(record), appended, 'its appended records are damaged');
  const totals = saved.totals === undefined ? undefined : checkSnapshot(saved.totals);
  let follow: Checkpoints | undefined;
  if (saved.follow !== undefined) {
    follow = new Checkpoints(
      parseShape(followCheckpoint, withIds(saved.follow), 'its file positions are malformed'),
    );
  }
  for (const record of records) if (record.follow) (follow ??= new Checkpoints()).applyPatch(record.follow);
  return {
    totals:
      totals &&
      patchSnapshot(
        totals,
        records.map((record) => record.totals),
      ),
    follow,
  };
}

/** The first release saved no ids, and kept the positions of truncated files that it had read to their ends. */
function withIds(follow: unknown): unknown {
  const { positions } = (follow ?? {}) as { positions?: unknown };
  if (!Array.isArray(positions)) return follow;
  const complete = (position: { id?: unknown; inode?: unknown } | null, id: number): unknown =>
    position?.id === undefined
      ? { ...position, id, ...(position?.inode === undefined && { role: 'done' }) }
      : position;
  return { ...(follow as object), positions: positions.map(complete) };
}
