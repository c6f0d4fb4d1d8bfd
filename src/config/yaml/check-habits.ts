import type { KeyPath } from './document.js';
import type { Finding } from './findings.js';

// An escape, text in either kind of quotes, a comment, or a positional parameter.
const SHELL_TOKEN = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|\$\{?[1-9]/gs;
const SETS_POSITIONS = /\bset\s+(--|[^-+\s])|\w\s*\(\)/;
const POSITION_IN_PLAIN_WORD = /^[\w./=-]*\$\{?[1-9][\w./}-]*$/;
const POSIX_CLASS = /\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]/;

interface HabitKeys {
  readonly run?: string | readonly string[];
  readonly params?: Readonly<Record<string, { readonly pattern?: string } | null>>;
}

/** Habits from classic files and from grep, which are valid here but mean something else. */
export function* checkHabits(keys: HabitKeys): Generator<Finding> {
  if (usesPositions(keys.run ?? [])) {
    yield {
      path: ['run'],
      severity: 'warning',
      message: '$1 and the like are parameters only in classic files',
      hint: 'declare a name under params, and write $name',
    };
  }
  for (const [name, parameter] of Object.entries(keys.params ?? {})) {
    yield* checkPosixClass(['params', name, 'pattern'], parameter?.pattern);
  }
}

function* checkPosixClass(path: KeyPath, regex: string | undefined): Generator<Finding> {
  const found = POSIX_CLASS.exec(regex ?? '')?.[0];
  if (!found) return;
  const hint = 'write a range such as [0-9] or [A-Za-z], or \\d, \\s or \\w';
  yield { path, severity: 'warning', message: `a JavaScript regex has no POSIX class ${found}`, hint };
}

/** A `$1` that belongs to awk, a shell function or `set` does not count. */
function usesPositions(run: string | readonly string[]): boolean {
  if (typeof run !== 'string') return run.some((word) => POSITION_IN_PLAIN_WORD.test(word));
  const expanded = (run.match(SHELL_TOKEN) ?? []).filter((token) => /^["$]/.test(token));
  return !SETS_POSITIONS.test(run) && expanded.some((token) => /(?<!\\)\$\{?[1-9]/.test(token));
}
