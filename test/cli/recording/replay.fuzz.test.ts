import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createArchive } from '../../../src/archive/index.js';
import { replay } from '../../../src/cli/recording/replay.js';
import { TimedRenderer, PlainRenderer } from '../../../src/cli/running/render.js';
import { tempFolder } from '../../support/programs.js';
import { damaged } from '../../wire/arbitraries.js';

function writeRecording(base, options) {
  const archive = createArchive(base, options);
  const metric = (name, type) => archive.metric({ name, type });
  const [firehose, line] = [metric('pipe.firehose', 'event'), metric('pipe.line', 'string')];
  const [state, status] = [metric('pipe.run.state', 'string'), metric('pipe.run.status', 'i32')];
  const stamp = { sec: 1_700_000_000, nsec: 5_000_000 };
  for (const value of ['one', 'tw\\0']) {
    archive.write(stamp, [[firehose, [{ stamp, flags: 1, parameters: [{ ...line, value }] }]]]);
    archive.mark();
  }
  archive.write(stamp, [
    [state, 'exited'],
    [status, 3],
  ]);
  archive.close();
}

async function replayed(base, renderer = new PlainRenderer()) {
  let text = '';
  const write = async (pieces) => {
    for (const { data } of pieces) text += data;
  };
  const { status } = await replay(base, renderer, { write, broken: false });
  return { text, status };
}

test.each([2, 3])('version %i is read across volumes', async (version) => {
  const base = join(tempFolder(), 'run');
  writeRecording(base, { version, volumeBytes: 1 });
  const gap = (ms) => `pcp-pipe: the recording has a gap after 2023-11-14T22:13:20.00${ms}Z\n`;
  expect(await replayed(base)).toEqual({ text: `one\n${gap(6)}tw\\0\n${gap(7)}`, status: 3 });
});

test.each(['meta', '0'])('a damaged .%s gives an ending, and never an exception', async (suffix) => {
  const base = join(tempFolder(), 'run');
  writeRecording(base, { version: 2 });
  await fc.assert(
    fc.asyncProperty(damaged(fc.constant(readFileSync(`${base}.${suffix}`))), async (bytes) => {
      writeFileSync(`${base}.${suffix}`, bytes);
      expect((await replayed(base, new TimedRenderer())).status).toBeTypeOf('number');
    }),
  );
});
