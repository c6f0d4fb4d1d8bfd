// Enough of WebAssembly's binary format to write one function. It is used for what JavaScript cannot do: look at 16
// bytes in one step. Each helper gives the code of a value or of a statement, so that calls nest like source.

export type Code = number | readonly Code[];

const [INT, DOUBLE, VECTOR] = [0x7f, 0x7c, 0x7b];
const [LOOP, IF, ELSE, END, BRANCH, RETURN, NO_RESULT] = [0x03, 0x04, 0x05, 0x0b, 0x0c, 0x0f, 0x40];
const VECTOR_PREFIX = 0xfd;
const UNALIGNED = 0;

/** Seven bits to a byte, the lowest first, with room for a sign. */
function varint(value: number): Code {
  return value >= -64 && value < 64 ? value & 0x7f : [(value & 0x7f) | 0x80, varint(value >> 7)];
}

function operator(...opcode: number[]): (...operands: Code[]) => Code {
  return (...operands) => [operands, opcode];
}

/** The address is the sum of `base` and a fixed `offset`. */
function access(...opcode: number[]): (base: Code, offset?: number, stored?: Code) => Code {
  return (base, offset = 0, stored = []) => [base, stored, opcode, UNALIGNED, varint(offset)];
}

/** Whole numbers of 32 bits. A truth is 1 or 0. */
export const int = {
  of: (value: number): Code => [0x41, varint(value | 0)],
  load: access(0x28),
  loadByte: access(0x2d),
  store: access(0x36),
  not: operator(0x45),
  equals: operator(0x46),
  isBelow: operator(0x48),
  trailingZeros: operator(0x68),
  add: operator(0x6a),
  subtract: operator(0x6b),
  multiply: operator(0x6c),
  and: operator(0x71),
  or: operator(0x72),
  xor: operator(0x73),
  /** Shifts count modulo 32. */
  shiftLeft: operator(0x74),
  shiftRight: operator(0x76),
  /** The first if the third is true, or else the second. */
  choose: operator(0x1b),
};

export const double = {
  of: (value: number): Code => [0x44, ...new Uint8Array(Float64Array.of(value).buffer)],
  fromInt: operator(0xb7),
  load: access(0x2b),
  store: access(0x39),
  add: operator(0xa0),
  multiply: operator(0xa2),
  divide: operator(0xa3),
};

/** Sixteen bytes, each worked on by itself. */
export const vector = {
  of: (byte: number): Code => [int.of(byte), VECTOR_PREFIX, 0x0f],
  load: access(VECTOR_PREFIX, 0x00),
  store: access(VECTOR_PREFIX, 0x0b),
  equals: operator(VECTOR_PREFIX, 0x23),
  isAtMost: operator(VECTOR_PREFIX, 0x2a),
  or: operator(VECTOR_PREFIX, 0x50),
  /** An int, with a bit for each truth. */
  truths: operator(VECTOR_PREFIX, 0x64),
  subtract: operator(VECTOR_PREFIX, 0x71),
};

export const when = (test: Code, then: Code, otherwise: Code = []): Code => [
  [test, IF, NO_RESULT],
  [then, ELSE, otherwise, END],
];
export const repeatWhile = (test: Code, body: Code): Code => [
  LOOP,
  NO_RESULT,
  when(test, [body, BRANCH, 1]),
  END,
];
export const give = operator(RETURN);

export interface Variable {
  readonly value: Code;
  readonly set: (value: Code) => Code;
}

const variableAt = (index: number): Variable => ({ value: [0x20, index], set: operator(0x21, index) });
const variableTypes: number[] = [];

export const argument = variableAt(0);

/** Every function has all the variables that were ever declared. */
export function variable(type: 'int' | 'double' | 'vector'): Variable {
  return variableAt(variableTypes.push({ int: INT, double: DOUBLE, vector: VECTOR }[type]));
}

function bytesOf(code: Code, bytes: number[] = []): number[] {
  if (typeof code === 'number') bytes.push(code);
  else for (const part of code) bytesOf(part, bytes);
  return bytes;
}

const list = (...items: Code[]): Code => [varint(items.length), items];
const sized = (code: Code, bytes = bytesOf(code)): Code => [varint(bytes.length), bytes];
const nameOf = (text: string): Code => sized([...Buffer.from(text)]);
const section = (id: number, onlyItem: Code): Code => [id, sized(list(onlyItem))];

/** A module that imports `given.memory`, and exports `run`, from an int to an int. */
export function moduleOf(body: Code): Uint8Array {
  const variables = list(...variableTypes.map((type) => [1, type]));
  return Uint8Array.from(
    bytesOf([
      [...Buffer.from('\0asm\x01\0\0\0')],
      section(1, [0x60, list(INT), list(INT)]), // The function's type
      section(2, [nameOf('given'), nameOf('memory'), 0x02, 0, 0]), // The import, of any size
      section(3, 0), // The function has that type
      section(7, [nameOf('run'), 0x00, 0]), // The export
      section(10, sized([variables, body, END])),
    ]),
  );
}
