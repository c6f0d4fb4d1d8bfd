import type { Location, Rule } from '../../access/rule.js';
import type { Command } from '../command.js';
import type { FileContents } from '../configuration.js';
import { duplicateName, firstProblems, formatProblem, type Problem } from '../problem.js';
import type { SourceFile } from '../scan.js';
import { checkCommand } from './check-command.js';
import { checkParameters } from './check-parameters.js';
import { compileCommand, compileAccessRules } from './compile.js';
import { isMapping, YamlFile, type Data, type KeyPath } from './document.js';
import { findingsOf, type Finding } from './findings.js';
import { commandKeys, fileKeys, type CommandKeys } from './schema.js';

/** Describing a mistake takes far longer than loading a sound command, and only this many problems are shown anyway. */
const MAX_BROKEN_COMMANDS = 100;

type Locate = (path: KeyPath) => Location;

/**
 * Reads a YAML file. One with errors still gives what it can, so that `check` can look further. `select` can change a
 * command's keys, or leave it out.
 */
export function parseYaml(
  { path, text }: SourceFile,
  select: (name: string, keys: Data) => Data | undefined = (_, keys) => keys,
): FileContents {
  const file = new YamlFile(path, text);
  const commands = new Map<string, Command>();
  const rules: Rule[][] = [];
  const problems: Problem[][] = [file.problems];
  let broken = 0;

  for (const root of file.documents) {
    const issues = fileKeys.safeParse(root, { reportInput: true }).error?.issues ?? [];
    problems.push(locateAll(findingsOf(issues, 'the file'), (keyPath) => file.locate(root, keyPath)));
    for (const [name, written] of Object.entries(
      isMapping(root) && isMapping(root.commands) ? root.commands : {},
    )) {
      if (broken > MAX_BROKEN_COMMANDS) break;
      const data = select(name, written);
      if (data === undefined) continue;
      const locate: Locate = (keyPath) => file.locate(root, ['commands', name, ...keyPath]);
      const { keys, findings } = readCommand(name, data);
      if (findings.some(({ severity }) => severity === undefined)) broken++;
      problems.push(locateAll(findings, locate));
      rules.push(compileAccessRules(name, keys, locate));
      const [first, command] = [commands.get(name), compileCommand(name, locate([]), keys)];
      if (command && first) problems.push([duplicateName(command, first)]);
      else if (command) commands.set(name, command);
    }
  }
  // A mistake under a YAML anchor is found again at each alias, and should be reported once.
  const distinct = new Map(problems.flat().map((problem) => [formatProblem(problem), problem]));
  return {
    commands: [...commands.values()],
    rules: rules.flat(),
    problems: firstProblems([...distinct.values()]),
  };
}

function readCommand(name: string, data: Data): { keys: CommandKeys; findings: Finding[] } {
  const parsed = commandKeys.safeParse(data, { reportInput: true });
  const mistyped = findingsOf(parsed.error?.issues ?? [], `the command "${name}"`);
  const keys = parsed.data ?? commandKeys.safeParse(withoutFaults(data, mistyped)).data ?? {};
  // A key with a bad value has been dropped. Checking how the rest go together would then give false errors.
  const whole = mistyped.every(({ unknownKey }) => unknownKey);
  return {
    keys,
    findings: [...mistyped, ...checkParameters(keys), ...(whole ? checkCommand(name, keys) : [])],
  };
}

/** A copy without unknown keys, and without any of the command's keys that holds a bad value. */
function withoutFaults(data: Data, findings: readonly Finding[]): unknown {
  type Holder = Record<PropertyKey, unknown> | undefined;
  const copy: unknown = JSON.parse(JSON.stringify(data));
  for (const { path, unknownKey } of findings) {
    const [key, ...above] = (unknownKey ? path : path.slice(0, 1)).toReversed();
    const holder = above.reduceRight((inner, step) => inner?.[step] as Holder, copy as Holder);
    if (key !== undefined) delete holder?.[key];
  }
  return copy;
}

function locateAll(findings: readonly Finding[], locate: Locate): Problem[] {
  return findings.map(({ path, message, hint, severity }) => ({
    severity: severity ?? 'error',
    at: locate(path),
    message,
    hint,
  }));
}
