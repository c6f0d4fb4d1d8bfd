import type { Command } from '../config/command.js';
import { warningAt, type Problem } from '../config/problem.js';
import { errnoOf, messageOf } from '../model/errors.js';
import { Finder } from './finder.js';
import { statPath } from './found.js';

/** Why a `follow` would give no lines on this host as it is now. It looks with our own rights. */
export function followWarnings({ action, at }: Command): Problem[] {
  return action.kind === 'follow' ? action.patterns.flatMap((pattern) => warningsFor(pattern, at)) : [];
}

function warningsFor(pattern: string, at: Command['at']): Problem[] {
  if (statPath(pattern)?.isDirectory()) {
    const hint = `name the files in it, such as ${pattern.replace(/\/$/, '')}/*.log`;
    return [warningAt(at, `"${pattern}" is a folder`, hint)];
  }
  const errors: unknown[] = [];
  if (new Finder([pattern], [], (_path, error) => errors.push(error)).matches.length > 0) return [];
  // The command's user may see what we cannot.
  if (errors.some((error) => errnoOf(error) === 'EACCES')) return [];
  if (errors.length > 0)
    return [warningAt(at, `cannot follow "${pattern}": ${messageOf(errors[0])}`, 'correct the path')];
  return [warningAt(at, `no file matches "${pattern}"`, 'check the path; the agent waits for one to appear')];
}
