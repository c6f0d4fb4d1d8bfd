import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { parseClassic } from '../../src/config/classic.js';
import { parseYaml } from '../../src/config/yaml/parse.js';
import { tempFolder } from '../support/programs.js';

export const classic = (text) => parseClassic('pipe.conf', text);
export const yaml = (text) => parseYaml({ path: 'pipe.yaml', text });

/** The command `c`, from its keys in flow style. */
export function yamlCommand(keys) {
  const { commands, problems } = yaml(`commands: { c: { user: nobody, ${keys} } }`);
  expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  return commands[0];
}

export const summaries = (problems) =>
  problems.map(({ at, severity, message }) => `${at.line} ${severity} ${message}`);

export const withoutPlaces = (items) => items.map((item) => ({ ...item, at: undefined }));

/** Adds or replaces a file in one step. */
export function put(folder, name, text) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  writeFileSync(join(folder, '.draft'), text, { mode: 0o644 });
  renameSync(join(folder, '.draft'), path);
  return path;
}

export function folderWith(files) {
  const folder = tempFolder();
  for (const [name, text] of Object.entries(files)) put(folder, name, text);
  return folder;
}
