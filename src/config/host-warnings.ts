import { constants } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { ANY, type Location, type Rule } from '../access/rule.js';
import { messageOf } from '../model/errors.js';
import { findGroupId, findUserId } from '../os/accounts.js';
import { maskOf, ownCapabilities } from '../os/capabilities.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import type { Command, Parameter } from './command.js';
import { warningAt, type Problem } from './problem.js';
import { tracePath, weakStep, type Step } from './trace-path.js';

const SHELL_WORDS = new Set(
  `. : alias break case cd command continue echo eval exec exit export false for getopts hash if kill printf pwd
   read readonly return set shift test times trap true type ulimit umask unset until wait while`.split(/\s+/),
);

/** What this host lacks. None is an error, as an account or a program may come later. */
export async function hostWarnings(commands: readonly Command[], rules: readonly Rule[]): Promise<Problem[]> {
  const warnings = await Promise.all([
    ...commands.flatMap((command) => [
      unknownAccount('user', command.user, command.at, `"${command.name}" cannot run until it exists`),
      missingProgram(command),
      missingFolder(command.cwd, command.at),
      ...command.parameters.map((parameter) => unsafeFolder(command, parameter)),
    ]),
    ...rules
      .filter(({ name, implicit }) => name !== ANY && !implicit)
      .map(({ subject, name, at }) =>
        unknownAccount(subject, name, at, 'the rule matches nobody until it exists'),
      ),
  ]);
  return [...warnings, ...commands.map(missingCapability)].filter((warning) => warning !== undefined);
}

async function unknownAccount(
  kind: Rule['subject'],
  name: string,
  at: Location,
  consequence: string,
): Promise<Problem | undefined> {
  try {
    if ((await (kind === 'group' ? findGroupId : findUserId)(name)) !== undefined) return undefined;
    return warningAt(at, `unknown ${kind} "${name}"`, `check the spelling; ${consequence}`);
  } catch (error) {
    return warningAt(at, `cannot look up ${kind} "${name}": ${messageOf(error)}`, 'check the name service');
  }
}

async function missingProgram(command: Command): Promise<Problem | undefined> {
  const program = programOf(command);
  if (program === undefined) return undefined;
  const path = command.env.PATH ?? SYSTEM_PATH;
  for (const folder of program.includes('/') ? ['.'] : path.split(':')) {
    if (await isExecutable(resolve(command.cwd ?? '.', folder, program))) return undefined;
  }
  return warningAt(command.at, `program "${program}" is not found`, hintForMissing(program, path));
}

function hintForMissing(program: string, path: string): string {
  const words = program.trim().split(/\s+/);
  if (words.length > 1) return `make each word an item of the list, as in [${words.join(', ')}]`;
  return program.includes('/')
    ? 'install it, or make it executable'
    : `install it in ${path}, or give its full path`;
}

/** The program that a command starts with, where that can be told without running it. */
function programOf({ action }: Command): string | undefined {
  if (action.kind === 'follow') return undefined;
  if (action.kind === 'argv') return action.argv[0]?.includes('$') ? undefined : action.argv[0];
  const word = /^\s*([\w./+-]+)(?:$|[;|&<>]|\s(?!\s*\())/.exec(action.text)?.[1];
  return word === undefined || SHELL_WORDS.has(word) ? undefined : word;
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

/** The bounding set is the same for whoever runs the check. */
function missingCapability({ name, at, capabilities = [] }: Command): Problem | undefined {
  const missing = capabilities.find(
    (capability) => (maskOf([capability]) & ownCapabilities().bounding) === 0n,
  );
  if (missing === undefined) return undefined;
  const hint = `its kernel is too old, or its container withholds it; "${name}" cannot run without it`;
  return warningAt(at, `this host does not have the capability ${missing}`, hint);
}

async function missingFolder(path: string | undefined, at: Location): Promise<Problem | undefined> {
  if (path === undefined || (await stat(path).catch(() => undefined))?.isDirectory()) return undefined;
  return warningAt(at, `folder "${path}" is not found`, 'create it, or correct the path');
}

async function unsafeFolder({ user, at }: Command, { name, under }: Parameter): Promise<Problem | undefined> {
  if (under === undefined) return undefined;
  const steps: Step[] = [];
  const folder = await tracePath(under, steps).catch(() => undefined);
  if (!folder?.stats.isDirectory()) return missingFolder(under, at);
  const weak = weakStep(steps, (await findUserId(user).catch(() => undefined)) ?? 0);
  if (!weak) return undefined;
  const message = `${weak.path} is writable by others than root or ${user}, who could swap the file that "${name}" names`;
  return warningAt(
    at,
    message,
    'choose a folder that only they can write, or a user who can read nothing secret',
  );
}
