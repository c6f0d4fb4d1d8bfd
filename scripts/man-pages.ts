// Writes the manual pages into dist/man, from the docs.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, packageVersion } from '../src/os/package-info.js';
import { toRoff } from './roff.js';

// The name pmdapipe(1) belongs to PCP's own package.
const PAGES = [
  { name: 'pcp-pipe', doc: 'cli.md', summary: 'run, check and try the commands of the PCP pipe agent' },
  {
    name: 'pcp-pipe-agent',
    doc: 'agent.md',
    summary: 'turn what commands print into PCP events and metrics',
  },
];

const folder = join(PACKAGE_ROOT, 'dist/man');
mkdirSync(folder, { recursive: true });
for (const { name, doc, summary } of PAGES) {
  const others = PAGES.map((page) => page.name).filter((other) => other !== name);
  const page = {
    name,
    summary,
    source: `pcp-pipe ${packageVersion()}`,
    seeAlso: [...others, 'pmcd', 'pmval'],
  };
  writeFileSync(
    join(folder, `${name}.1`),
    await toRoff(readFileSync(join(PACKAGE_ROOT, 'docs', doc), 'utf8'), page),
  );
}
