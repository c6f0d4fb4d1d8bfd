import { NO_INSTANCE } from '../model/ids.js';
import { LABEL_LEVELS } from '../model/labels.js';
import type { ByteWriter } from './byte-writer.js';
import { VERSION_CREDENTIAL, writeNames } from './encode-reply.js';
import { writeValueSets, type ValueSet } from './encode-values.js';
import { PDU_TYPES, framePdu } from './frame.js';
import { TEXT_FLAGS, type Profile, type Request } from './messages.js';

const REQUEST_TYPES: Record<Request['kind'], number> = {
  credentials: PDU_TYPES.credentials,
  error: PDU_TYPES.error,
  attribute: PDU_TYPES.attribute,
  profile: PDU_TYPES.profile,
  fetch: PDU_TYPES.fetch,
  store: PDU_TYPES.result,
  descriptor: PDU_TYPES.descriptorRequest,
  instances: PDU_TYPES.instanceRequest,
  text: PDU_TYPES.textRequest,
  labels: PDU_TYPES.labelRequest,
  nameOf: PDU_TYPES.ids,
  lookup: PDU_TYPES.names,
  children: PDU_TYPES.children,
  traverse: PDU_TYPES.traverse,
};

// A client numbers its contexts on a connection. Ours has only one.
const CONTEXT_SLOT = 0;
const STAMP_BYTES = 8;

/** Returns a view of `out`, valid until it is next written. */
export function encodeRequest(out: ByteWriter, request: Request<ValueSet>, from = 0): Buffer {
  return framePdu(out, REQUEST_TYPES[request.kind], () => writeBody(out, request), from);
}

function writeBody(out: ByteWriter, request: Request<ValueSet>): void {
  switch (request.kind) {
    case 'credentials':
      out.word(1).word(VERSION_CREDENTIAL);
      return;
    case 'error':
      out.word(request.code);
      return;
    case 'attribute':
      out.word(request.key).text(request.value).zeros(1);
      return;
    case 'profile':
      return writeProfile(out, request.profile);
    case 'fetch':
      out.word(CONTEXT_SLOT).zeros(STAMP_BYTES).word(request.pmids.length);
      for (const pmid of request.pmids) out.word(pmid);
      return;
    case 'store':
      return writeValueSets(out.zeros(STAMP_BYTES), request.sets);
    case 'descriptor':
      out.word(request.pmid);
      return;
    case 'instances':
      out.word(request.indom).zeros(STAMP_BYTES);
      out.word(request.id ?? NO_INSTANCE).string(request.name ?? '');
      return;
    case 'text':
      out.word(request.id).word(TEXT_FLAGS[request.of] | TEXT_FLAGS[request.long ? 'long' : 'oneLine']);
      return;
    case 'labels':
      out.word(request.id).word(LABEL_LEVELS[request.level]);
      return;
    case 'nameOf':
      out.word(0).word(1).word(request.pmid);
      return;
    case 'lookup':
      return writeNames(out, request.names);
    case 'children':
      out.word(Number(request.withStatus)).string(request.name);
      return;
    case 'traverse':
      out.word(0).string(request.name);
      return;
  }
}

function writeProfile(out: ByteWriter, { excludeOthers, filters }: Profile): void {
  out.word(CONTEXT_SLOT).word(Number(excludeOthers)).word(filters.size).word(0);
  for (const [indom, { only, ids }] of filters) out.word(indom).word(Number(only)).word(ids.size).word(0);
  for (const { ids } of filters.values()) for (const id of ids) out.word(id);
}
