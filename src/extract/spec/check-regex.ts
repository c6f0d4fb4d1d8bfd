import { CLASS_TOKEN, POSIX_CLASSES, REGEX_TOKEN } from '../fields/dialects.js';
import { checkRuleSyntax, warning, type Path, type Problems } from './problems.js';

/** Escapes of other dialects, which JavaScript takes for the bare letter. */
const ESCAPES: Readonly<Record<string, string>> = {
  Q: 'put a backslash before each special character, in place of \\Q and \\E',
  h: 'write [ \\t]',
  H: 'write [^ \\t]',
  e: 'write \\x1b',
  a: 'write \\x07',
  Z: 'write \\z or $',
  R: 'write \\n',
  N: 'write [^\\n]',
  K: 'put what follows it in a named group',
  G: 'use matches() under each to find every match',
  g: 'write \\1 or \\k<name>',
};
const KNOWN_LETTERS = /[bBcdDfknrsStuvwWxE]/;

/** What looks like another tool's syntax, with what JavaScript makes of it and our spelling. */
const HABITS: readonly (readonly [sign: RegExp, message: string, hint: string])[] = [
  [
    /%\{[A-Z]\w*(:[^}]*)?\}/,
    'is a grok pattern, which is taken as plain text',
    'use template, or named groups such as (?<size>\\d+)',
  ],
  [
    /^\/(.+\/(g?i[gms]?|gm?|[ms]i?)|\^.*\/|.*[^\\]\$\/)$/s,
    'has slashes around it, which must then be in the text too',
    'leave them out, and begin with (?i) for the flag i',
  ],
  [/\\[xu]\{[\da-fA-F]+\}/, 'is not one character here', 'write \\xHH, \\uHHHH or the character itself'],
  [/(?<!\\)\{,\d+\}/, 'is taken as plain text', 'give the lower bound too, as in {0,3}'],
];

const UNSUPPORTED: readonly (readonly [sign: RegExp, hint: string])[] = [
  [/\(\?[a-zA-Z-]+[:)]/, 'only a leading (?i), (?m) or (?s) can set flags'],
  [/\(\?>|[*+?}]\+/, 'there are no atomic groups or possessive repeats; write (?:...) or a plain repeat'],
];

/** A rule's regex must compile, and should mean to JavaScript what it seems to. */
export function* checkRegex(path: Path, source: string): Problems {
  const errors = checkRuleSyntax(path, source, UNSUPPORTED.find(([sign]) => sign.test(source))?.[1]);
  yield* errors;
  for (const [sign, message, hint] of HABITS) {
    const found = sign.exec(source)?.[0];
    if (found) yield warning(path, `${found.slice(0, 60)} ${message}`, hint);
  }
  if (errors.length === 0)
    for (const token of new Set(source.match(REGEX_TOKEN))) yield* checkToken(path, token);
  const [, operator, number] = /^\s*([<>]=?|[=!]=)\s*(-?[\d.]+)\s*$/.exec(source) ?? [];
  if (operator && /^(when|unless)$/.test(String(path.at(-2)))) {
    const [key, field] = path.slice(-2);
    const test = `${/^\w+$/.test(String(field)) ? `$${field}` : `field('${field}')`} ${operator} ${number}`;
    const hint = `write if: ${key === 'when' ? test : `"!(${test})"`}`;
    yield warning(path, `${key} takes a regex, so "${source}" compares nothing`, hint);
  }
}

function* checkToken(path: Path, token: string): Problems {
  if (!token.startsWith('[')) {
    if (!/^\\[Az]$/.test(token)) yield* checkEscape(path, token);
  } else if (token === '[]' || token === '[^]') {
    const message = `${token} is a whole class in JavaScript, so a ] after it is not in the class`;
    yield warning(path, message, token === '[]' ? 'write [\\]...]' : 'write [^\\]], or . for any character');
  } else if (Object.hasOwn(POSIX_CLASSES, token)) {
    yield warning(path, `${token} is a POSIX class only within brackets`, `write [${token}]`);
  } else {
    for (const member of token.slice(1).match(CLASS_TOKEN) ?? []) {
      if (member.startsWith('\\')) yield* checkEscape(path, member);
      else if (!Object.hasOwn(POSIX_CLASSES, member)) {
        const hint = `use one of ${Object.keys(POSIX_CLASSES).join(' ')}; [^[:digit:]] is the opposite of a class`;
        yield warning(path, `there is no POSIX class ${member}`, hint);
      }
    }
  }
}

function* checkEscape(path: Path, token: string): Problems {
  const letter = /^\\([A-Za-z])$/.exec(token)?.[1];
  if (!letter || KNOWN_LETTERS.test(letter)) return;
  yield warning(
    path,
    `${token} is only the letter ${letter} in JavaScript`,
    ESCAPES[letter] ?? 'remove the backslash',
  );
}
