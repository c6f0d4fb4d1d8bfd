import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { declaredMetrics } from '../scripts/declared-metrics.js';
import { flagParser } from '../src/agent/flags.js';
import { buildProgram } from '../src/cli/program.js';
import { loadConfiguration } from '../src/config/check.js';
import { formatProblem, isError } from '../src/config/problem.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { tempFolder } from './support/programs.js';

const pages = ['README.md', ...readdirSync(join(PACKAGE_ROOT, 'docs')).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(PACKAGE_ROOT, page), 'utf8');
const yamlSamples = pages.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text], index) => [page, index + 1, text]),
);

// Prometheus's own configuration, in the fleet page, has no commands.
test.each(yamlSamples.filter(([, , text]) => /^commands:/m.test(text)))(
  '%s: YAML sample %i loads',
  async (_page, _index, text) => {
    const path = join(tempFolder(), 'sample.yaml');
    writeFileSync(path, text);
    const { commands, problems } = await loadConfiguration(path);
    expect(problems.filter(isError).map(formatProblem)).toEqual([]);
    expect(commands.size).toBeGreaterThan(0);
  },
);

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (page) =>
    read(page)
      .match(/^#+ .*/gm)
      .map((heading) =>
        heading
          .replace(/^#+ /, '')
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/^```.*?^```|`[^`\n]*`/gms, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(PACKAGE_ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page} ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  expect(pages.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('the manual names every metric with its id, and every flag', async () => {
  const missing = (page, texts) => texts.filter((text) => !read(page).includes(text));
  const flags = (commands) =>
    commands.flatMap(({ options }) => options.map(({ long }) => long)).filter((flag) => flag !== '--version');
  expect(
    missing(
      'docs/metrics.md',
      declaredMetrics().map(({ name, id }) => `\`${name}\` | 128.${id.cluster}.${id.item} `),
    ),
  ).toEqual([]);
  expect(missing('docs/agent.md', flags([flagParser()]))).toEqual([]);
  expect(missing('docs/cli.md', flags((await buildProgram()).commands))).toEqual([]);
});
