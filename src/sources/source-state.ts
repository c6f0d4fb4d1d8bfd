import { join } from 'node:path';
import { isCount, isListOf, isRecord } from '../extract/untrusted.js';
import type { StateFormat } from '../os/state-file.js';
import type { Bookmark, Position } from './follow/position.js';

/** Leaves room, in a file name's 255 bytes, for the suffixes of drafts and of files set aside. */
const MAX_NAME_BYTES = 200;

/** One file holds both, so that no crash can leave the one ahead of the other. */
export interface SourceState {
  readonly totals?: unknown;
  readonly follow?: Bookmark;
}

/** A path of its own for any name. A long one is cut into folders. */
export function statePath(stateFolder: string, command: string): string {
  const escaped = Buffer.from(command)
    .toString('latin1')
    .replace(/[^\w-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  const parts = escaped.match(new RegExp(`.{1,${MAX_NAME_BYTES}}`, 'g')) ?? [];
  return join(stateFolder, 'sources', `${parts.join('/')}.json`);
}

/** `restoreTotals` throws for damaged ones, which only the metrics' definitions can tell. */
export function sourceFormat(restoreTotals: (totals: unknown) => void): StateFormat<SourceState> {
  return {
    version: 1,
    parse({ totals, follow }) {
      if (follow !== undefined && !isBookmark(follow)) throw new Error('its file positions are malformed');
      restoreTotals(totals);
      return { totals, follow };
    },
  };
}

function isBookmark(value: unknown): value is Bookmark {
  return (
    isRecord(value) &&
    typeof value.pattern === 'string' &&
    isCount(value.seenUntil) &&
    isListOf(value.positions, isPosition)
  );
}

function isPosition(value: unknown): value is Position {
  if (!isRecord(value)) return false;
  const { path, inode = '0', offset, end, head, tail } = value;
  if (!isCount(offset) || !isCount(end) || offset > end) return false;
  const fits = (bytes: unknown): boolean =>
    typeof bytes === 'string' && /^[\w+/]*={0,2}$/.test(bytes) && Buffer.byteLength(bytes, 'base64') <= end;
  const isPath = typeof path === 'string' && /^\/[^\0]*$/.test(path);
  return isPath && typeof inode === 'string' && /^\d+$/.test(inode) && fits(head) && fits(tail);
}
