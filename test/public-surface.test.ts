import { expect, test } from 'vitest';
import { LIBRARIES } from '../scripts/libraries.js';
import { pinnedSurface, publicSurface } from '../scripts/public-surface.js';

const [pinned, current] = [pinnedSurface(), await publicSurface()];

test('no export, flag, metric, id or YAML key has gone or changed', () => {
  expect(pinned.filter((line) => !current.includes(line))).toEqual([]);
});

test('whatever is new has been pinned, with npm run generate', () => {
  expect(current.filter((line) => !pinned.includes(line))).toEqual([]);
});

test.each(LIBRARIES)('pcp-pipe/%s exports at run time nothing that is unpinned', async (library) => {
  const names = Object.keys(await import(`../dist/${library}/index.js`));
  expect(names.length).toBeGreaterThan(3);
  expect(pinned).toEqual(expect.arrayContaining(names.map((name) => `export ${library} ${name}`)));
});
