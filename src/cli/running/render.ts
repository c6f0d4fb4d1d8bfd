import { NEWLINE } from '../../lines/splitter.js';
import { printable } from '../../model/text.js';
import type { LineCursor } from '../../wire/line-cursor.js';
import type { Ending } from '../../client/ending.js';

export interface Piece {
  readonly stream: 'stdout' | 'stderr';
  readonly data: Buffer | string;
}

interface TextPiece extends Piece {
  readonly data: string;
}

/** One way to show a run. A piece's bytes are lent until the next piece is asked for. */
export interface Renderer {
  lines(cursor: LineCursor): Iterable<Piece>;
  /** A stretch of time of which nothing is known. */
  gap(time: number): Piece;
  ending(ending: Ending): Piece[];
}

// Up to here a loop over words beats a call to memcpy.
const SHORT_LINE_BYTES = 128;

export function notice(words: string): TextPiece {
  return { stream: 'stderr', data: `pcp-pipe: ${printable(words)}\n` };
}

const isoTime = (ms: number): string => new Date(ms).toISOString();

/** The command's own bytes, on its own streams. */
export class PlainRenderer implements Renderer {
  #out = Buffer.alloc(0);
  #view = new DataView(this.#out.buffer);
  #length = 0;

  *lines(cursor: LineCursor): Iterable<Piece> {
    // Lines take less room than the records that hold them.
    if (this.#out.length < cursor.array.length) {
      this.#out = Buffer.allocUnsafeSlow(2 * cursor.array.length);
      this.#view = new DataView(this.#out.buffer);
    }
    for (let more = cursor.next(); more;) {
      const { kind } = cursor;
      if (kind === 'stdout' || kind === 'stderr') {
        more = this.#copyLines(cursor);
        yield { stream: kind, data: this.#out.subarray(0, this.#length) };
      } else {
        if (kind === 'missed') yield missedNotice(cursor.missed);
        more = cursor.next();
      }
    }
  }

  /** Copies lines for as long as they are of one stream. Returns whether the cursor is on a further record. */
  #copyLines(cursor: LineCursor): boolean {
    const { kind, array, view: from } = cursor;
    const out = this.#out;
    const to = this.#view;
    let length = 0;
    let more: boolean;
    do {
      const { start, end } = cursor;
      const restored = cursor.restoreNuls();
      if (restored) restored.copy(out, length);
      else if (end - start > SHORT_LINE_BYTES) array.copy(out, length, start, end);
      else
        for (let at = start; at < end; at += 4)
          to.setInt32(length + at - start, from.getInt32(at, true), true);
      length += restored ? restored.length : end - start;
      if (!cursor.partial) out[length++] = NEWLINE;
      more = cursor.next();
    } while (more && cursor.kind === kind);
    this.#length = length;
    return more;
  }

  gap(time: number): Piece {
    return notice(`the recording has a gap after ${isoTime(time)}`);
  }

  ending({ complaint }: Ending): Piece[] {
    return complaint === undefined ? [] : [notice(complaint)];
  }
}

function missedNotice(count: number): TextPiece {
  return notice(
    `${count} ${count === 1 ? 'line was' : 'lines were'} lost here, since they were not read in time`,
  );
}

/** As plain, with the time at the start of each line. */
export class TimedRenderer extends PlainRenderer {
  readonly #midLine = { stdout: false, stderr: false };

  override *lines(cursor: LineCursor): Iterable<Piece> {
    // Latin-1 carries any bytes through a string unchanged.
    for (const { stream, data } of joined(this.#eachLine(cursor)))
      yield { stream, data: Buffer.from(data, 'latin1') };
  }

  *#eachLine(cursor: LineCursor): Iterable<TextPiece> {
    while (cursor.next()) {
      const { kind, partial } = cursor;
      if (kind === 'missed') yield missedNotice(cursor.missed);
      if (kind !== 'stdout' && kind !== 'stderr') continue;
      const time = this.#midLine[kind] ? '' : `${isoTime(cursor.time)} `;
      this.#midLine[kind] = partial;
      const line = cursor.text('latin1');
      yield { stream: kind, data: `${time}${line}${partial ? '' : '\n'}` };
    }
  }
}

function* joined(pieces: Iterable<TextPiece>): Iterable<TextPiece> {
  let held: TextPiece | undefined;
  for (const piece of pieces) {
    if (held && held.stream !== piece.stream) yield held;
    held = held?.stream === piece.stream ? { ...held, data: held.data + piece.data } : piece;
  }
  if (held) yield held;
}

const jsonLine = (fields: object): TextPiece => ({ stream: 'stdout', data: `${JSON.stringify(fields)}\n` });

/** One JSON object for each record, and one for the ending, all on stdout. */
export class JsonRenderer implements Renderer {
  lines(cursor: LineCursor): Iterable<Piece> {
    return joined(this.#eachLine(cursor));
  }

  *#eachLine(cursor: LineCursor): Iterable<TextPiece> {
    while (cursor.next()) {
      const { kind, missed, partial } = cursor;
      const time = isoTime(cursor.time);
      if (kind === 'missed') yield jsonLine({ time, missed });
      else if (kind !== 'none') {
        const line = cursor.text('utf8');
        yield jsonLine({ time, stream: kind, line, ...(partial && { partial }) });
      }
    }
  }

  gap(time: number): Piece {
    return jsonLine({ time: isoTime(time), gap: true });
  }

  ending({ state, status, complaint }: Ending): Piece[] {
    return [jsonLine({ state, status, message: complaint })];
  }
}
