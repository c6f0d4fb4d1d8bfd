import {
  appendFileSync,
  chmodSync,
  linkSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseFile } from '../../src/config/parse-file.js';
import { ParserProcess } from '../../src/config/parser-process.js';
import { watchConfiguration } from '../../src/config/watch.js';
import { isRoot, tempFolder } from '../support/programs.js';
import { folderWith, put, withoutPlaces } from './support.js';

const parse = vi.spyOn(ParserProcess.prototype, 'parse');

const YAML = 'commands: { y: { user: root, run: a, timeout: none } }';

async function watch(path) {
  parse.mockClear();
  const loads = [];
  const watcher = await watchConfiguration(path, (configuration) => loads.push(configuration));
  onTestFinished(() => watcher.close());
  return { loads, names: () => [...loads.at(-1).commands.keys()], problems: () => loads.at(-1).problems };
}

test('a folder that appears, an edit in place, a new subfolder and a deletion are all noticed', async () => {
  const folder = join(tempFolder(), 'not/yet');
  const { names } = await watch(folder);
  put(join(folder, '../..'), 'not/yet/a', 'a root true');
  await expect.poll(names).toEqual(['a']);
  writeFileSync(join(folder, 'a'), 'b root true');
  await expect.poll(names).toEqual(['b']);
  put(folder, 'sub/y.yaml', YAML);
  await expect.poll(names).toEqual(['b', 'y']);
  rmSync(join(folder, 'a'));
  await expect.poll(names).toEqual(['y']);
});

test.each([
  [100_000, ['loaded']],
  [140_000, ['large', 'loaded']],
])('with %i bytes of YAML, the agent hears %j', async (bytes, expected) => {
  const padding = `# ${'x'.repeat(bytes / 2)}\n`;
  const folder = folderWith({ 'a.yaml': padding + YAML, 'b.yaml': padding, classic: padding });
  const heard = [];
  const watcher = await watchConfiguration(
    folder,
    () => heard.push('loaded'),
    () => heard.push('large'),
  );
  watcher.close();
  expect(heard).toEqual(expected);
});

test('a swapped symlink is noticed', async () => {
  const folder = folderWith({ 'v1/a': 'a root true', 'v2/a': 'b root true' });
  symlinkSync('v1', join(folder, 'current'));
  const { names } = await watch(join(folder, 'current/a'));
  rmSync(join(folder, 'current'));
  symlinkSync('v2', join(folder, 'current'));
  await expect.poll(names).toEqual(['b']);
});

test.skipIf(!isRoot)('as root, a file is not used while others can write it', async () => {
  const folder = folderWith({ a: 'a root true' });
  const { names, problems } = await watch(folder);
  chmodSync(join(folder, 'a'), 0o666);
  writeFileSync(join(folder, 'a'), 'b root true');
  await expect.poll(problems).toMatchObject([{ severity: 'error' }]);
  expect(names()).toEqual(['a']);
  chmodSync(join(folder, 'a'), 0o644);
  await expect.poll(names).toEqual(['b']);
});

test('an unchanged command stays equal when its file changes around it', async () => {
  const folder = folderWith({ 'y.yaml': YAML });
  const { loads } = await watch(folder);
  put(folder, 'y.yaml', `# note\n${YAML}`);
  await expect.poll(() => loads.at(-1).commands.get('y').at.line).toBe(2);
  const [first, last] = withoutPlaces([loads[0], loads.at(-1)].map(({ commands }) => commands.get('y')));
  expect(last).toStrictEqual(first);
  expect(last.timeoutMs).toBe(Infinity);
});

test('nothing reloads for a change beside the configuration', async () => {
  const folder = folderWith({ 'conf/a': 'a root true' });
  const { loads } = await watch(join(folder, 'conf'));
  put(folder, 'neighbour', '');
  await delay(1500);
  expect(loads).toHaveLength(1);
});

test('a file that never stops changing does not hold up another', async () => {
  const folder = folderWith({ busy: '#' });
  const { names } = await watch(folder);
  const writer = setInterval(() => writeFileSync(join(folder, 'busy'), `# ${Date.now()}`), 10);
  put(folder, 'a', 'a root true');
  await expect
    .poll(names)
    .toEqual(['a'])
    .finally(() => clearInterval(writer));
});

test('only YAML and large files are parsed in another process, and only when they change', async () => {
  const folder = folderWith({ a: 'a root true', large: 'l root true #'.padEnd(40_000), 'y.yaml': YAML });
  const { names } = await watch(folder);
  put(folder, 'b', 'b root true');
  await expect.poll(names).toEqual(['a', 'b', 'l', 'y']);
  const costly = ['y.yaml', 'large'].map((name) => ({
    path: join(folder, name),
    text: readFileSync(join(folder, name), 'utf8'),
  }));
  expect(parse.mock.calls.map(([file]) => file)).toEqual(costly);
});

test('among hundreds of files, one process parses all, and an edit through a hard link is noticed', async () => {
  const files = Array.from({ length: 200 }, (_, n) => [
    `conf/${n}.yaml`,
    `commands:\n  c${n}: { user: root, run: a }\n`,
  ]);
  const folder = folderWith(Object.fromEntries(files));
  linkSync(join(folder, 'conf/199.yaml'), join(folder, 'outside'));
  const { names } = await watch(join(folder, 'conf'));
  expect([names().length, new Set(parse.mock.contexts).size]).toEqual([200, 1]);
  appendFileSync(join(folder, 'outside'), '  added: { user: root, run: a }\n');
  await expect.poll(names).toContain('added');
  expect(parse).toHaveBeenCalledTimes(201);
});

test('a parse that the system cannot run is tried again', async () => {
  parse.mockRejectedValueOnce(new Error('spawn ENOMEM'));
  const { names, problems } = await watch(folderWith({ 'y.yaml': YAML }));
  expect(problems()).toMatchObject([{ message: 'could not be parsed: spawn ENOMEM' }]);
  await expect.poll(names).toEqual(['y']);
});

/** Holds back the next parse in another process, until the returned function gives it the contents of a file. */
function holdNextParse() {
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  parse.mockClear().mockImplementationOnce((file) => held.then(() => parseFile(file)));
  return finish;
}

const parseHasBegun = () => expect.poll(() => parse.mock.calls).toHaveLength(1);

test('a slow YAML file keeps its last version and holds up no other, and then loads', async () => {
  const folder = folderWith({ 'y.yaml': YAML });
  const { names, loads } = await watch(folder);
  const finish = holdNextParse();
  put(folder, 'y.yaml', YAML.replace('y:', 'later:'));
  await parseHasBegun();
  await delay(1200);
  expect(loads).toHaveLength(1);
  put(folder, 'z.yaml', YAML.replace('y:', 'z:'));
  await expect.poll(names).toEqual(['y', 'z']);
  finish();
  await expect.poll(names).toEqual(['later', 'z']);
});

test('a command is never loaded ahead of a slow classic file that guards it', async () => {
  const folder = folderWith({});
  const { names, loads } = await watch(folder);
  const finish = holdNextParse();
  put(folder, 'rules', '[access]\nallow user root : a #'.padEnd(40_000));
  put(folder, 'a', 'a root true');
  await parseHasBegun();
  await delay(1200);
  expect(loads).toHaveLength(1);
  finish();
  await expect.poll(names).toEqual(['a']);
});

test('a file that cannot be parsed holds up none that changed with it', async () => {
  parse.mockRejectedValueOnce(new Error('the parser ended with SIGKILL'));
  const { names } = await watch(folderWith({ 'a.yaml': 'commands:', 'y.yaml': YAML }));
  expect(names()).toEqual(['y']);
});

test('the file that is read is the one that was checked, even by way of a symlink and ..', async () => {
  const folder = folderWith({ a: 'decoy root true', 'real/a': 'real root true', 'real/inner/b': '' });
  symlinkSync('real/inner', join(folder, 'link'));
  const { names } = await watch(`${folder}/link/../a`);
  expect(names()).toEqual(['real']);
  put(folder, 'real/a', 'changed root true');
  await expect.poll(names).toEqual(['changed']);
});
