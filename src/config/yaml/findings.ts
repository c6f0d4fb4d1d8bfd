import type * as z from 'zod';
import { didYouMean } from '../problem.js';
import type { KeyPath } from './document.js';

// Each suggestion compares a key with every known one.
const MAX_KEY_SUGGESTIONS = 20;

/** A problem whose place is still a path of keys. */
export interface Finding {
  readonly path: KeyPath;
  readonly message: string;
  readonly hint: string;
  /** An error, unless given. */
  readonly severity?: 'warning';
  /** Taking the key away mends it. */
  readonly unknownKey?: true;
}

/** Puts zod's issues in the user's terms, where `whole` names what was parsed. The parse needs `reportInput`. */
export function findingsOf(
  issues: readonly z.core.$ZodIssue[],
  whole: string,
  prefix: KeyPath = [],
): Finding[] {
  return issues.flatMap((issue): Finding[] => {
    const path = [...prefix, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key, index) =>
        unknownKey(path, key, issue.message, index < MAX_KEY_SUGGESTIONS),
      );
    }
    const meant = issue.code === 'invalid_union' ? issue.errors.find(hasRightShape) : undefined;
    return meant ? findingsOf(meant, whole, path) : [badValue(path, whole, issue)];
  });
}

/** Whether a union's branch failed only somewhere inside the value. */
function hasRightShape(issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.every(({ path, code }) => path.length > 0 || code === 'unrecognized_keys');
}

function unknownKey(path: KeyPath, key: string, known: string, suggest: boolean): Finding {
  const hint = (suggest ? didYouMean(key, known.split(', ')) : undefined) ?? `the keys here are ${known}`;
  return { path: [...path, key], message: `unknown key "${key}"`, hint, unknownKey: true };
}

function badValue(path: KeyPath, whole: string, issue: z.core.$ZodIssue): Finding {
  const { input, message: expected } = issue;
  const key = path.findLast((step) => typeof step === 'string') ?? whole;
  const subject = typeof path.at(-1) === 'number' ? `an item of ${key}` : key;
  const words = issue.code === 'invalid_value' ? issue.values.map(String) : [];
  const suggestion = typeof input === 'string' ? didYouMean(input, words) : undefined;
  const quoting = expected === 'text' && input ? ', in quotes if it holds brackets, braces or ": "' : '';
  return {
    path,
    message: `${subject} ${describe(input)}`,
    hint: suggestion ?? `write ${expected}${quoting}`,
  };
}

function describe(input: unknown): string {
  if (input === undefined) return 'is missing';
  if (input === null) return 'is empty';
  if (typeof input === 'string') return `cannot be "${input.slice(0, 60)}"`;
  return `cannot be a ${Array.isArray(input) ? 'list' : 'mapping'}`;
}
