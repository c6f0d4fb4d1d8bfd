import { formatLocation, type Location } from '../access/rule.js';
import { closestName } from '../model/closest.js';
import { printable } from '../model/text.js';
import type { Command } from './command.js';

const MAX_PROBLEMS_PER_FILE = 100;

export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly at: Location;
  readonly message: string;
  readonly hint?: string;
}

export function errorAt(at: Location, message: string, hint: string): Problem {
  return { severity: 'error', at, message, hint };
}

export function warningAt(at: Location, message: string, hint: string): Problem {
  return { severity: 'warning', at, message, hint };
}

export const isError = (problem: Problem): boolean => problem.severity === 'error';

/** Keeps a file that is no configuration at all from flooding the log. Errors are kept before warnings. */
export function firstProblems(problems: readonly Problem[]): readonly Problem[] {
  const ranked = [...problems.filter(isError), ...problems.filter((problem) => !isError(problem))];
  const next = ranked[MAX_PROBLEMS_PER_FILE];
  if (!next) return problems;
  const message = `${ranked.length - MAX_PROBLEMS_PER_FILE} more problems in this file are not shown`;
  return [...ranked.slice(0, MAX_PROBLEMS_PER_FILE), { ...next, message, hint: 'mend the others first' }];
}

/** `file:line: message`, with any hint on a second line. Safe to print. */
export function formatProblem({ severity, at, message, hint }: Problem): string {
  const headline = `${formatLocation(at)}: ${severity === 'warning' ? 'warning: ' : ''}${message}`;
  return [headline, ...(hint ? [`  hint: ${hint}`] : [])].map(printable).join('\n');
}

export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  const closest = closestName(name, candidates);
  return closest === undefined ? undefined : `did you mean "${closest}"?`;
}

export function duplicateName({ name, at }: Command, first: Command): Problem {
  const message = `duplicate name: "${name}" is already defined at ${formatLocation(first.at)}`;
  return errorAt(at, message, 'rename or remove one of them');
}
