import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toRoff } from '../../scripts/roff.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { hasProgram, run } from '../support/programs.js';

const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8', MANWIDTH: '120' };
const man = (file, input) => run(['man', '--warnings', '-l', file], { env, input });

const MARKDOWN = `# Title

.hidden files, *some* \`a\\b\` and "größe"; see [limits](limits.md#size).

## The \`run\` flags

| Flag | Default | Meaning |
|---|---|---|
| \`--json\` | off | One \\| other |

1. First
2. Second

\`\`\`sh
./Install | grep '^x' ~/\`id\`
\`\`\`
`;

describe.skipIf(!hasProgram('man'))('manual pages', () => {
  test('man shows the text as it was written', async () => {
    const page = { name: 'demo', summary: 'a demo', source: 'demo 1', seeAlso: ['pmcd'] };
    const { stdout, stderr } = await man('-', await toRoff(MARKDOWN, page));
    expect(stderr).toBe('');
    expect(stdout.replace(/\s+/g, ' ')).toContain(
      'NAME demo - a demo DESCRIPTION .hidden files, some a\\b and "größe"; see limits (docs/limits.md). ' +
        'THE RUN FLAGS --json Default: off Meaning: One | other 1. First 2. Second ' +
        "./Install | grep '^x' ~/`id` SEE ALSO pmcd(1)",
    );
  });

  test.each([
    ['pcp-pipe', 'replay'],
    ['pcp-pipe-agent', '--memory'],
  ])('the build makes %s(1)', async (name, word) => {
    const { stdout, stderr } = await man(join(PACKAGE_ROOT, `dist/man/${name}.1`));
    expect(stderr).toBe('');
    expect(stdout).toContain(word);
  });
});
