import { groupRules, isAllow } from '../access/decide.js';
import { isYamlPath, type Configuration, type FileContents } from './configuration.js';
import { compareGuards, type Guards } from './guards.js';
import { mergeFiles, unknownInstances, type Version } from './merge.js';
import { isError, warningAt, type Problem } from './problem.js';
import type { Scan } from './scan.js';

/** A configuration, with what the next reload has to know of the past. */
export interface Loaded {
  readonly configuration: Configuration;
  readonly versions: ReadonlyMap<string, Version>;
  /** Folders that have a good version. */
  readonly folders: ReadonlySet<string>;
  readonly guards: Guards;
}

export const NOTHING_LOADED: Loaded = {
  configuration: { commands: new Map(), rules: new Map(), problems: [], lockedBy: [], held: new Set() },
  versions: new Map(),
  folders: new Set(),
  guards: new Map(),
};

/** Decides what is in force, given what was before and what is on disk now. */
export function reload(before: Loaded, scan: Scan, parsed: ReadonlyMap<string, FileContents>): Loaded {
  const { versions, folders, lockedBy, problems: kept } = chooseVersions(before, scan, parsed);
  const {
    commands,
    rules,
    problems: clashes,
  } = mergeFiles([...versions.values()], before.configuration.commands);
  const { guards, held } = compareGuards(before.guards, commands.keys(), rules);

  const onDisk = [...parsed.values()];
  const names = new Set([
    ...commands.keys(),
    ...onDisk.flatMap((file) => file.commands.map(({ name }) => name)),
  ]);
  const classicRules = onDisk.flatMap((file) => file.rules).filter(({ at }) => !isYamlPath(at.file));
  const problems = [
    ...scan.problems,
    ...onDisk.flatMap((file) => file.problems),
    ...kept,
    ...clashes,
    ...unknownInstances(classicRules, names),
    ...[...commands.values()]
      .filter(({ name }) => held.has(name))
      .map(({ name, at }) =>
        warningAt(
          at,
          `the rules that guarded "${name}" are gone, so everyone is refused until the agent restarts`,
          'give it an allow rule, or restart the agent to open it',
        ),
      ),
  ];
  return {
    configuration: { commands, rules: groupRules(rules), problems, lockedBy, held },
    versions,
    folders,
    guards,
  };
}

interface Choice {
  readonly versions: Map<string, Version>;
  readonly folders: Set<string>;
  readonly lockedBy: string[];
  readonly problems: Problem[];
}

function chooseVersions(before: Loaded, scan: Scan, parsed: ReadonlyMap<string, FileContents>): Choice {
  const choice: Choice = { versions: new Map(), folders: new Set(scan.folders), lockedBy: [], problems: [] };
  for (const { path, text } of scan.entries) {
    const contents = parsed.get(path);
    if (!contents || contents.problems.some(isError)) keepLastGood(choice, before, path);
    else if (text?.trim() === '' && !isYamlPath(path)) keepBans(choice, before, path);
    else choice.versions.set(path, { commands: contents.commands, rules: contents.rules, stale: false });
  }
  return choice;
}

/** Keeps the last good version of a file that has an error, or of every file in a folder that has one. */
function keepLastGood(choice: Choice, before: Loaded, broken: string): void {
  const keep = (path: string, version: Version): unknown =>
    choice.versions.set(path, { ...version, stale: true });
  const lastGood = before.versions.get(broken);
  if (before.folders.has(broken)) {
    const prefix = broken.endsWith('/') ? broken : `${broken}/`;
    const affected = (path: string): boolean => path === broken || path.startsWith(prefix);
    for (const [path, version] of before.versions) if (affected(path)) keep(path, version);
    for (const folder of before.folders) if (affected(folder)) choice.folders.add(folder);
    choice.lockedBy.push(...before.configuration.lockedBy.filter(affected));
  } else if (lastGood) {
    keep(broken, lastGood);
  } else if (!isYamlPath(broken)) {
    // A YAML file's rules concern only its own commands, which are not loaded either.
    choice.lockedBy.push(broken);
  }
}

/** A write that failed leaves an empty file, and that must not let anyone in. */
function keepBans(choice: Choice, before: Loaded, path: string): void {
  const rules = before.versions.get(path)?.rules.filter((rule) => !isAllow(rule)) ?? [];
  choice.versions.set(path, { commands: [], rules, stale: false });
  if (rules.length === 0) return;
  const message = 'the file is now empty, so its disallow rules stay in force';
  choice.problems.push(warningAt({ file: path, line: 1 }, message, 'delete it, or write a comment in it'));
}
