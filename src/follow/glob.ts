import { join } from 'node:path';

/** A name in a path, or the test for one. */
type Segment = string | ((name: string) => boolean);
export type Glob = readonly Segment[];

// An escaped character, a set in brackets, or any one character.
const TOKEN = /\\.|\[[!^]?.[^\]]*\]|./gsu;

/** Parses an absolute path in which `*`, `?`, `[a-z]` and `[!a-z]` stand for parts of a name, as in the shell. */
export function parseGlob(pattern: string): Glob {
  return pattern.split('/').filter(Boolean).map(parseSegment);
}

/** The paths that a glob may stand for. Names without wildcards are taken on trust, so a path may not exist. */
export function* expandGlob(
  glob: Glob,
  list: (folder: string) => string[],
  at = '/',
): Generator<string, void, void> {
  const [segment, ...rest] = glob;
  if (segment === undefined) return yield at;
  const names = typeof segment === 'string' ? [segment] : list(at).filter(segment);
  for (const name of names) yield* expandGlob(rest, list, join(at, name));
}

/** Whether the way to some path that the glob stands for could lead through this one. */
export function mayPassThrough(glob: Glob, path: string): boolean {
  const names = path.split('/').filter(Boolean);
  return names.every((name, depth) => {
    const segment = glob[depth];
    return typeof segment === 'function' ? segment(name) : segment === name;
  });
}

export function matchesGlob(glob: Glob, path: string): boolean {
  return path.split('/').filter(Boolean).length === glob.length && mayPassThrough(glob, path);
}

export function isLiteral(glob: Glob): boolean {
  return glob.every((segment) => typeof segment === 'string');
}

function parseSegment(text: string): Segment {
  const tokens = text.match(TOKEN) ?? [];
  if (!tokens.some((token) => /^([*?]|\[.)/s.test(token))) return tokens.map(unescape).join('');
  return (name) => (!name.startsWith('.') || text.startsWith('.')) && matches(tokens, [...name]);
}

const unescape = (token: string): string => token.replace(/^\\(?=.)/s, '');

/** Goes back only to the latest `*`, so that no name takes long, as some would with a regular expression. */
function matches(tokens: readonly string[], characters: readonly string[]): boolean {
  let [token, at, afterStar, starEnd] = [0, 0, -1, 0];
  while (at < characters.length) {
    if (tokens[token] === '*') [afterStar, starEnd] = [++token, at];
    else if (accepts(tokens[token] ?? '', characters[at] ?? '')) [token, at] = [token + 1, at + 1];
    else if (afterStar < 0) return false;
    else [token, at] = [afterStar, ++starEnd];
  }
  return tokens.slice(token).every((left) => left === '*');
}

function accepts(token: string, character: string): boolean {
  if (token === '?') return true;
  if (token.length === 1) return token === character;
  const [, negated, members] = /^\[([!^]?)(.+)\]$/su.exec(token) ?? [];
  if (members === undefined) return unescape(token) === character;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) === !negated;
}
