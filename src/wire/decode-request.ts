import { NO_INSTANCE } from '../model/ids.js';
import { LABEL_LEVELS } from '../model/labels.js';
import { nameOfCode } from '../model/metric.js';
import { ByteReader, MalformedError } from './byte-reader.js';
import { readValueSets } from './decode-values.js';
import { HEADER_BYTES, PDU_TYPES, type Pdu } from './frame.js';
import { TEXT_FLAGS, type InstanceFilter, type Profile, type Request } from './messages.js';

const STAMP_BYTES = 8;

/** Throws a MalformedError for an unknown type, or a body that does not match its type. */
export function decodeRequest({ type, bytes }: Pdu): Request {
  const body = new ByteReader(bytes, HEADER_BYTES);
  switch (type) {
    case PDU_TYPES.credentials:
      return { kind: 'credentials' };
    case PDU_TYPES.error:
      return { kind: 'error', code: body.word() };
    case PDU_TYPES.attribute:
      return {
        kind: 'attribute',
        key: body.word(),
        value: body.bytes(body.remaining).toString().replace(/\0.*/s, ''),
      };
    case PDU_TYPES.profile:
      return { kind: 'profile', profile: readProfile(body) };
    case PDU_TYPES.fetch:
      body.skip(4 + STAMP_BYTES);
      return { kind: 'fetch', pmids: body.list(body.word(), () => body.word()) };
    case PDU_TYPES.result:
      body.skip(STAMP_BYTES);
      return { kind: 'store', sets: readValueSets(body) };
    case PDU_TYPES.descriptorRequest:
      return { kind: 'descriptor', pmid: body.word() };
    case PDU_TYPES.instanceRequest:
      return readInstanceRequest(body);
    case PDU_TYPES.textRequest:
      return readTextRequest(body);
    case PDU_TYPES.labelRequest:
      return readLabelRequest(body);
    case PDU_TYPES.ids:
      body.skip(8); // A status, and a count that is always 1.
      return { kind: 'nameOf', pmid: body.word() };
    case PDU_TYPES.names:
      return { kind: 'lookup', names: readNames(body).names };
    case PDU_TYPES.children:
      return { kind: 'children', withStatus: body.word() === 1, name: body.string() };
    case PDU_TYPES.traverse:
      body.skip(4);
      return { kind: 'traverse', name: body.string() };
    default:
      throw new MalformedError(`unknown PDU type 0x${type.toString(16)}`);
  }
}

function readProfile(body: ByteReader): Profile {
  body.skip(4);
  const excludeOthers = body.word() === 1;
  const count = body.word();
  body.skip(4);
  const headers = body.list(count, () => {
    const header = { indom: body.word(), only: body.word() === 1, idCount: body.word() };
    body.skip(4);
    return header;
  });
  const filters = new Map<number, InstanceFilter>();
  for (const { indom, only, idCount } of headers) {
    filters.set(indom, { only, ids: new Set(body.list(idCount, () => body.word())) });
  }
  return { excludeOthers, filters };
}

function readInstanceRequest(body: ByteReader): Request {
  const indom = body.word();
  body.skip(STAMP_BYTES);
  const id = body.word();
  const name = body.string();
  return { kind: 'instances', indom, ...(id !== NO_INSTANCE && { id }), ...(name !== '' && { name }) };
}

function readTextRequest(body: ByteReader): Request {
  const id = body.word();
  const flags = body.word();
  return {
    kind: 'text',
    id,
    of: flags & TEXT_FLAGS.indom ? 'indom' : 'metric',
    long: !(flags & TEXT_FLAGS.oneLine),
  };
}

function readLabelRequest(body: ByteReader): Request {
  const id = body.word();
  const code = body.word();
  const level = nameOfCode(LABEL_LEVELS, code);
  if (!level) throw new MalformedError(`unknown label level ${code}`);
  return { kind: 'labels', id, level };
}

/** The body of a NAMES PDU, which serves as both request and reply. */
export function readNames(body: ByteReader): { names: string[]; isSubtree?: boolean[] } {
  body.skip(4);
  const isSubtree: boolean[] | undefined = body.word() > 0 ? [] : undefined;
  const names = body.list(body.word(), () => {
    isSubtree?.push(body.word() === 1);
    return body.string();
  });
  return { names, ...(isSubtree && { isSubtree }) };
}
