import type { Command } from '../../config/command.js';
import { warningAt, type Problem } from '../../config/problem.js';
import { errnoOf, messageOf } from '../../model/errors.js';
import { findMatches, statPath } from './finder.js';
import { parseGlob } from './glob.js';

/** Why a `follow` would give no lines on this host as it is now. It looks with our own rights. */
export function followWarnings({ action, at }: Command): Problem[] {
  if (action.kind !== 'follow') return [];
  const { pattern } = action;
  if (statPath(pattern)?.isDirectory()) {
    const hint = `name the files in it, such as ${pattern.replace(/\/$/, '')}/*.log`;
    return [warningAt(at, `"${pattern}" is a folder`, hint)];
  }
  const errors: unknown[] = [];
  try {
    if (findMatches(parseGlob(pattern), (_path, error) => errors.push(error)).matches.length > 0) return [];
  } catch (error) {
    errors.push(error);
  }
  // The command's user may see what we cannot.
  if (errors.some((error) => errnoOf(error) === 'EACCES')) return [];
  if (errors.length > 0)
    return [warningAt(at, `cannot follow "${pattern}": ${messageOf(errors[0])}`, 'correct the path')];
  return [warningAt(at, `no file matches "${pattern}"`, 'check the path; the agent waits for one to appear')];
}
