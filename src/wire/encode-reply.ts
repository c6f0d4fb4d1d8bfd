import { LABEL_LEVELS, type LabelLevel, type LabelSet } from '../model/labels.js';
import type { ByteWriter } from './byte-writer.js';
import { writeDescriptor, writeValueSets } from './encode-values.js';
import { PDU_TYPES, framePdu } from './frame.js';
import { encodeLabels, indexBytes } from './labels.js';
import type { Reply } from './messages.js';

/** The credential that names protocol version 2. Feature flags go in its low bits. */
export const VERSION_CREDENTIAL = 0x01020000;
/** Asks pmcd to say who each client is. */
const AUTHORIZE = 4;
const SET_HEAD_BYTES = 16;

/** Returns a view of `out`, valid until it is next written. */
export function encodeReply(out: ByteWriter, reply: Reply): Buffer {
  return framePdu(out, PDU_TYPES[reply.kind], () => writeBody(out, reply));
}

function writeBody(out: ByteWriter, reply: Reply): void {
  switch (reply.kind) {
    case 'credentials':
      out.word(1).word(VERSION_CREDENTIAL | AUTHORIZE);
      return;
    case 'error':
      out.word(reply.code);
      return;
    case 'result':
      // pmcd reads the seconds of an agent's stamp as state changes, and stamps the result itself.
      return writeValueSets(out.word(reply.changes).word(0), reply.sets);
    case 'descriptor':
      return writeDescriptor(out, reply.descriptor);
    case 'instances':
      out.word(reply.indom).word(reply.instances.length);
      for (const { id, name } of reply.instances) out.word(id).string(name);
      return;
    case 'text':
      out.word(reply.id).string(reply.text);
      return;
    case 'labels':
      return writeLabelSets(out.word(reply.id), reply.level, reply.sets);
    case 'ids':
      out.word(reply.pmids.length).word(reply.pmids.length);
      for (const pmid of reply.pmids) out.word(pmid);
      return;
    case 'names':
      return writeNames(out, reply.names, reply.isSubtree);
  }
}

/** The body of a NAMES PDU, which serves as both request and reply. */
export function writeNames(out: ByteWriter, names: readonly string[], isSubtree?: readonly boolean[]): void {
  out.word(names.reduce((bytes, name) => bytes + Buffer.byteLength(name) + 1, 0));
  out.word(isSubtree ? names.length : 0).word(names.length);
  names.forEach((name, index) => {
    if (isSubtree) out.word(Number(isSubtree[index]));
    out.string(name);
  });
}

function writeLabelSets(out: ByteWriter, level: LabelLevel, sets: readonly LabelSet[]): void {
  out.word(LABEL_LEVELS[level]).word(0).word(sets.length);
  // Every set's head and index come before all the JSON. Their room is taken first, so each set is encoded and let go.
  let at = out.claim(sets.reduce((bytes, { labels }) => bytes + SET_HEAD_BYTES + indexBytes(labels), 0));
  for (const { instance, labels } of sets) {
    const { count, json, index } = encodeLabels(labels, level);
    [instance, count, out.length, json.length].forEach((word, place) => out.setWord(at + 4 * place, word));
    out.buffer.set(index, at + SET_HEAD_BYTES);
    at += SET_HEAD_BYTES + index.length;
    out.bytes(json);
  }
}
