// The agent's hot path. It does what `packOneByOne` does, but copies a line and seeks its end 16 bytes at a time.
import { NEWLINE } from '../lines/splitter.js';
import { argument, int, repeatWhile, variable, vector, type Code } from '../wasm/code.js';
import { openMachine, type Compiled } from '../wasm/machine.js';
import type { Page } from './page.js';
import { BLOCK_AT, TEXT_AT, writeHead, type StampedLines } from './record.js';

const MOST_ROOM = 16 * 1024;
// Places in its memory. The line that does not fit is copied too, so the output has as much room again.
const [HEAD, INPUT_END, RECORDS, LAST_RECORD, OUTPUT_END] = [0, 24, 28, 32, 36];
const [INPUT, OUTPUT] = [64, MOST_ROOM + 128];

/** Takes where the output must end by, and gives where the first line left starts. */
function packingCode(): Code {
  const [line, at, found, length] = [variable('int'), variable('int'), variable('int'), variable('int')];
  const [record, next, records, bytes] = [
    variable('int'),
    variable('int'),
    variable('int'),
    variable('vector'),
  ];
  const zero = int.of(0);
  const copyBytes = [
    bytes.set(vector.load(int.add(line.value, at.value))),
    vector.store(int.add(record.value, at.value), TEXT_AT, bytes.value),
    found.set(vector.truths(vector.equals(bytes.value, vector.of(NEWLINE)))),
  ];
  const copyLine = [
    at.set(zero),
    repeatWhile([copyBytes, int.not(found.value)], at.set(int.add(at.value, int.of(16)))),
    length.set(int.add(at.value, int.trailingZeros(found.value))),
    next.set(int.add(record.value, int.and(int.add(length.value, int.of(TEXT_AT + 4)), int.of(~3)))),
  ];
  const isWhole = int.isBelow(int.add(line.value, length.value), int.load(zero, INPUT_END));
  const fits = int.not(int.isBelow(argument.value, next.value));
  // The block's size counts its header and the NUL, and is big-endian.
  const size = int.add(length.value, int.of(5));
  const sizeBits = int.or(
    int.shiftLeft(size, int.of(24)),
    int.shiftLeft(int.and(size, int.of(0xff00)), int.of(8)),
  );
  return [
    [line.set(int.of(INPUT)), record.set(int.of(OUTPUT))],
    repeatWhile(
      [copyLine, int.and(isWhole, fits)],
      [
        vector.store(record.value, 0, vector.load(zero, HEAD)),
        int.store(record.value, 16, int.load(zero, HEAD + 16)),
        int.store(record.value, BLOCK_AT, int.or(int.loadByte(zero, HEAD + BLOCK_AT), sizeBits)),
        int.store(int.add(record.value, length.value), TEXT_AT, zero),
        int.store(zero, LAST_RECORD, record.value),
        [record.set(next.value), records.set(int.add(records.value, int.of(1)))],
        line.set(int.add(int.add(line.value, length.value), int.of(1))),
      ],
    ),
    [int.store(zero, RECORDS, records.value), int.store(zero, OUTPUT_END, record.value)],
    line.value,
  ];
}

interface Packer {
  readonly run: Compiled;
  readonly memory: Uint8Array;
  readonly view: DataView;
}

/** Null if this host cannot run it. */
let packer: Packer | null | undefined;

function makePacker(): Packer | null {
  const machine = openMachine(1);
  if (!machine) return null;
  const { buffer, compile } = machine;
  return { run: compile(packingCode()), memory: new Uint8Array(buffer), view: new DataView(buffer) };
}

/** Undefined if it has done nothing, as for a page of unusual size. */
export function packInBulk(lines: StampedLines, from: number, page: Page, room: number): number | undefined {
  if (packer === undefined) packer = makePacker();
  if (!packer || room > MOST_ROOM) return undefined;
  const { run, memory, view } = packer;
  const input = lines.bytes.subarray(from, from + room);
  memory.set(input, INPUT);
  memory[INPUT + input.length] = NEWLINE;
  view.setInt32(INPUT_END, INPUT + input.length, true);
  writeHead(lines, 0, view, HEAD);
  const reached = run(OUTPUT + room);
  if (reached === INPUT) return undefined;
  const end = view.getInt32(OUTPUT_END, true);
  page.bytes.set(memory.subarray(OUTPUT, end), page.length);
  page.records += view.getInt32(RECORDS, true);
  page.lastRecordAt = page.length + view.getInt32(LAST_RECORD, true) - OUTPUT;
  page.length += end - OUTPUT;
  return from + reached - INPUT;
}
