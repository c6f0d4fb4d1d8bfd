import { isObject, parseDocument } from '../formats/json.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { journalEntry } from './journal.js';

/** What a record's wrapper says of it. The record's own fields hide these. */
export type Envelope = Readonly<Record<string, string>>;

export const ENVELOPE_FIELDS = ['stream', 'time'];

export interface Unwrapped {
  readonly text: string;
  /** The line goes on in the next entry of the same stream. */
  readonly isPartial: boolean;
  readonly envelope: Envelope;
}

export interface Wrapper {
  /** It cuts lines between any two bytes, so they can be decoded only once they are whole. */
  readonly holdsBytes: boolean;
  /** The reason for a line that `unwrap` does not take. */
  readonly miss: string;
  unwrap(line: string): Unwrapped | undefined;
}

const CRI_PREFIX = /^(?:\xef\xbb\xbf)?(\S{1,64}) (stdout|stderr) ([PF])(?::\S*)?(?: |$)/;
const MAX_ENVELOPE_LENGTH = 64;

const shortText = (value: unknown): string =>
  typeof value === 'string' ? value.slice(0, MAX_ENVELOPE_LENGTH) : '';

const journal: Wrapper = {
  holdsBytes: false,
  miss: '',
  unwrap(line) {
    // `try` and `import` may also be given the messages alone.
    const envelope = journalEntry(line) ?? {};
    return { text: envelope.__CURSOR ? (envelope.MESSAGE ?? '') : line, isPartial: false, envelope };
  },
};

export const WRAPPER: Record<NonNullable<ExtractionSpec['unwrap']>, Wrapper> = {
  journal,
  docker: {
    holdsBytes: false,
    miss: "it is not an entry of Docker's json-file log",
    unwrap(line) {
      const entry = parseDocument(line);
      if (!isObject(entry) || typeof entry.log !== 'string') return undefined;
      const envelope = { stream: shortText(entry.stream), time: shortText(entry.time) };
      return { text: entry.log, isPartial: !entry.log.endsWith('\n'), envelope };
    },
  },
  cri: {
    holdsBytes: true,
    miss: 'it does not begin as a CRI line does, with a time, stdout or stderr, and F or P',
    unwrap(line) {
      const [prefix, time = '', stream = '', tag] = CRI_PREFIX.exec(line) ?? [];
      if (!prefix) return undefined;
      return { text: line.slice(prefix.length), isPartial: tag === 'P', envelope: { stream, time } };
    },
  },
};
