import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentEntries, withAgent, withoutAgent } from '../../src/install/pmcd-conf.js';

const piece = fc.constantFrom(
  'pipe',
  'xfs',
  '11',
  'binary',
  ' ',
  '\t',
  '\n',
  '\r\n',
  '\\',
  '#',
  '"',
  '[access]',
  'é',
);
const confs = fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join(''));
const entry = { name: 'fresh', domain: 300, command: ['/pmdafresh'] };

test('adding an agent to any pmcd.conf keeps the others, and removing it leaves them as they were', () => {
  fc.assert(
    fc.property(confs, (conf) => {
      const added = withAgent(conf, entry);
      const names = (text) => agentEntries(text).map(({ name }) => name);
      expect(withoutAgent(conf, 'fresh')).toBe(conf);
      expect(agentEntries(added)).toContainEqual(entry);
      expect(names(withoutAgent(added, 'fresh'))).toEqual(names(conf));
    }),
  );
});
