/** Arrays longer than this are taken a slice at a time, and nothing inside them is taken apart. */
const SLICE = 256;
const DEEPEST = 5;

/** The value's JSON and a newline, in pieces of about this length, each made only when it is asked for. */
export function* jsonPieces(value: object, length: number): Generator<string> {
  let piece = '';
  for (const text of textsOf(value, 1)) {
    piece += text;
    if (piece.length < length) continue;
    yield piece;
    piece = '';
  }
  yield `${piece}\n`;
}

function* textsOf(value: unknown, depth: number): Generator<string> {
  if (typeof value !== 'object' || value === null || 'toJSON' in value || depth > DEEPEST) {
    yield JSON.stringify(value) ?? 'null';
  } else if (Array.isArray(value)) {
    const step = value.length > SLICE ? SLICE : 1;
    yield '[';
    for (let at = 0; at < value.length; at += step) {
      if (at > 0) yield ',';
      if (step === 1) yield* textsOf(value[at], depth + 1);
      else yield JSON.stringify(value.slice(at, at + step)).slice(1, -1);
    }
    yield ']';
  } else {
    const entries = Object.entries(value).filter(([, member]) => member !== undefined);
    yield '{';
    for (const [at, [key, member]] of entries.entries()) {
      yield `${at > 0 ? ',' : ''}${JSON.stringify(key)}:`;
      yield* textsOf(member, depth + 1);
    }
    yield '}';
  }
}
