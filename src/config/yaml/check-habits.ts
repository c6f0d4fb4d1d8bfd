import type { KeyPath } from './document.js';
import type { Finding } from './findings.js';
import type { CommandKeys } from './schema.js';

// An escape, text in either kind of quotes, a comment, or a positional parameter.
const SHELL_TOKEN = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|\$\{?[1-9]/gs;
const SETS_POSITIONS = /\bset\s+(--|[^-+\s])|\w\s*\(\)/;
const POSITION_IN_PLAIN_WORD = /^[\w./=-]*\$\{?[1-9][\w./}-]*$/;
const POSIX_CLASS = /\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]/;

/** Habits from classic files and from grep, which are valid here but mean something else. */
export function* checkHabits(keys: CommandKeys): Generator<Finding> {
  if (usesPositions(keys.run ?? [])) {
    yield {
      path: ['run'],
      severity: 'warning',
      message: '$1 and the like are parameters only in classic files',
      hint: 'declare a name under params, and write $name',
    };
  }
  for (const [path, source] of regexesOf(keys)) {
    const found = POSIX_CLASS.exec(source ?? '')?.[0];
    if (!found) continue;
    const hint = 'write a range such as [0-9] or [A-Za-z], or \\d, \\s or \\w';
    yield { path, severity: 'warning', message: `a JavaScript regex has no POSIX class ${found}`, hint };
  }
}

/** A `$1` that belongs to awk, a shell function or `set` does not count. */
function usesPositions(run: string | readonly string[]): boolean {
  if (typeof run !== 'string') return run.some((word) => POSITION_IN_PLAIN_WORD.test(word));
  const expanded = (run.match(SHELL_TOKEN) ?? []).filter((token) => /^["$]/.test(token));
  return !SETS_POSITIONS.test(run) && expanded.some((token) => /(?<!\\)\$\{?[1-9]/.test(token));
}

function* regexesOf(keys: CommandKeys): Generator<[KeyPath, string | undefined]> {
  yield [['match'], keys.match];
  yield [['header'], keys.header];
  for (const [name, parameter] of Object.entries(keys.params ?? {}))
    yield [['params', name, 'pattern'], parameter?.pattern];
  for (const [name, metric] of Object.entries(keys.metrics ?? {})) {
    yield [['metrics', name, 'match'], metric.match];
    for (const key of ['when', 'unless'] as const) {
      for (const [field, source] of Object.entries(metric[key] ?? {}))
        yield [['metrics', name, key, field], source];
    }
  }
}
