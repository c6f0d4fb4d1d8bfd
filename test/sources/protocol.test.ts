import { expect, test } from 'vitest';
import { parseShape } from '../../src/model/shape.js';
import { deltaCodec } from '../../src/sources/worker/delta-codec.js';
import { FrameDecoder, encodeFrame } from '../../src/sources/worker/frames.js';
import { report } from '../../src/sources/worker/protocol.js';

const counts = { lines: 1, unmatched: 0, skipped: 0 };
const delta = { counts, changes: [[0, ['a'], 1, 0, { value: '1' }]], remembered: [] };
const commit = {
  type: 'commit',
  task: 1,
  delta,
  watched: [],
  unwatched: { lines: 0, bytes: 0, split: 0 },
  notices: [],
};
const codec = deltaCodec({ n: { type: 'count', by: ['k'] } });
const accept = (message) => codec.decode(parseShape(report, message, 'malformed').delta);
const withChange = (change) => ({ delta: { ...delta, changes: [change] } });

test('frames come whole, however their bytes are cut', () => {
  const bytes = Buffer.concat([...encodeFrame({ a: 'é' }, [Buffer.from('xy')]), ...encodeFrame({})]);
  for (const size of [1, 5, bytes.length]) {
    const decoder = new FrameDecoder(100);
    const frames = [];
    for (let at = 0; at < bytes.length; at += size)
      frames.push(...decoder.take(bytes.subarray(at, at + size)));
    expect(frames.map(({ message, bytes }) => [message, String(bytes)])).toEqual([
      [{ a: 'é' }, 'xy'],
      [{}, ''],
    ]);
  }
});

test('a frame over the limit is refused by its header alone', () => {
  const [header] = encodeFrame({}, [Buffer.alloc(100)]);
  expect(() => [...new FrameDecoder(100).take(header)]).toThrow('over the limit');
});

test.each([
  [
    'a count that could overflow',
    { delta: { ...delta, counts: { ...counts, lines: 2 ** 53 - 1 } } },
    'counts.lines',
  ],
  ['a metric that it lacks', withChange([1, ['a'], 1, 0, { value: '1' }]), 'no metric'],
  ['too many labels', withChange([0, ['a', 'b'], 1, 0, { value: '1' }]), 'no metric'],
  ['a count that falls', withChange([0, ['a'], 1, 0, { value: '-1' }]), 'bad value'],
  [
    'a state too deep to write out',
    {
      output: {
        parsed: 0,
        counted: 0,
        hasEnded: false,
        state: JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`),
      },
    },
    'output.state',
  ],
])('a commit with %s is refused', (_, change, complaint) => {
  expect(accept(commit).changes).toMatchObject([{ key: 'a', rows: 1 }]);
  expect(() => accept({ ...commit, ...change })).toThrow(complaint);
});
