import { PM_ERR } from '../model/errors.js';
import { LABEL_LEVELS, isLabelName, type LabelLevel, type LabelSet, type Labels } from '../model/labels.js';
import { nameOfCode } from '../model/metric.js';
import type { Stamp } from '../model/stamp.js';
import { ByteReader, MalformedError } from './byte-reader.js';
import { readNames } from './decode-request.js';
import { readDescriptor, readValueSets, type RawValueSet } from './decode-values.js';
import { HEADER_BYTES, PDU_TYPES, type Pdu } from './frame.js';
import type { Reply } from './messages.js';

export interface FetchResult {
  readonly stamp: Stamp;
  readonly sets: readonly RawValueSet[];
}

/** What pmcd sends a client of ours. A result has a stamp where an agent's has state changes. */
export type PmcdReply =
  Exclude<Reply, { kind: 'credentials' | 'result' }> | ({ readonly kind: 'result' } & FetchResult);

/** pmcd's first words on a connection. */
export interface Greeting {
  /** Below 0 if pmcd refuses the connection. */
  readonly code: number;
  readonly demandsLogin: boolean;
  readonly demandsCertificate: boolean;
}

const FEATURES = { credentialsRequired: 1 << 3, certificateRequired: 1 << 7 } as const;
// No version is agreed yet, so a greeting numbers PCP's errors as version 1 did.
const OLD_ERROR_BASE = 1000;
const LABEL_ENTRY_BYTES = 8;

export function decodeGreeting({ type, bytes }: Pdu): Greeting {
  if (type !== PDU_TYPES.error) throw new MalformedError(`PDU type 0x${type.toString(16)} is no greeting`);
  const body = new ByteReader(bytes, HEADER_BYTES);
  const code = body.word();
  const features = body.remaining > 0 ? body.word() : 0;
  return {
    code: code <= -OLD_ERROR_BASE && code > PM_ERR.GENERIC ? code + OLD_ERROR_BASE + PM_ERR.GENERIC : code,
    demandsLogin: (features & FEATURES.credentialsRequired) !== 0,
    demandsCertificate: (features & FEATURES.certificateRequired) !== 0,
  };
}

/** Throws a MalformedError for an unknown type, or a body that does not match its type. */
export function decodeReply({ type, bytes }: Pdu): PmcdReply {
  const body = new ByteReader(bytes, HEADER_BYTES);
  switch (type) {
    case PDU_TYPES.error:
      return { kind: 'error', code: body.word() };
    case PDU_TYPES.result:
      return {
        kind: 'result',
        stamp: { sec: body.word() >>> 0, nsec: body.word() * 1000 },
        sets: readValueSets(body),
      };
    case PDU_TYPES.descriptor:
      return { kind: 'descriptor', descriptor: readDescriptor(body) };
    case PDU_TYPES.instances:
      return {
        kind: 'instances',
        indom: body.word(),
        instances: body.list(body.word(), () => ({ id: body.word(), name: body.string() })),
      };
    case PDU_TYPES.text:
      return { kind: 'text', id: body.word(), text: body.string() };
    case PDU_TYPES.labels:
      return { kind: 'labels', id: body.word(), level: readLevel(body), sets: readLabelSets(body) };
    case PDU_TYPES.ids:
      body.skip(4); // How many of the names were known.
      return { kind: 'ids', pmids: body.list(body.word(), () => body.word()) };
    case PDU_TYPES.names:
      return { kind: 'names', ...readNames(body) };
    default:
      throw new MalformedError(`unknown PDU type 0x${type.toString(16)}`);
  }
}

function readLevel(body: ByteReader): LabelLevel {
  const code = body.word();
  const level = nameOfCode(LABEL_LEVELS, code);
  if (!level) throw new MalformedError(`unknown label level ${code}`);
  return level;
}

function readLabelSets(body: ByteReader): LabelSet[] {
  body.skip(4);
  return body.list(body.word(), () => {
    const instance = body.word();
    const count = body.word();
    const json = new ByteReader(body.buffer, body.word()).bytes(body.word());
    body.skip(Math.max(count, 0) * LABEL_ENTRY_BYTES);
    return { instance, labels: parseLabels(json.toString()) };
  });
}

/** Leaves out labels whose values are lists or objects, which `Labels` cannot hold. */
function parseLabels(json: string): Labels {
  try {
    const entries = Object.entries(JSON.parse(json || '{}') as Labels);
    return Object.fromEntries(
      entries.filter(([name, value]) => isLabelName(name) && value !== Object(value)),
    );
  } catch (cause) {
    throw new MalformedError('a label set is not JSON', { cause });
  }
}
