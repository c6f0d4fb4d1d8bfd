// An escape, a class, the opening of a group that captures, or a greedy run of anything.
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?!\?)|\(\?<([^=!][^>]*)>|\.[*+](?!\?)/gs;

/** Tries the same lengths as `.*`, in the same order, but V8 gets through them in a third of the time. */
const ANYTHING_IN_STRIDES = '(?:........)*(?:....)?(?:..)?.?';
/** Compiling cannot be interrupted, and takes long with many. */
const MOST_STRIDES = 8;

/** A user's regex, as written. A line holds no newline, so `.` may as well match CR and Unicode's separators too. */
export function compileAsWritten(source: string): RegExp {
  return new RegExp(source, 's');
}

/** Finds what `compileAsWritten` would, sooner. */
export function compilePattern(source: string): RegExp {
  // A lookbehind is matched backwards, which would put the strides out of order.
  if (/\(\?<[=!]/.test(source)) return compileAsWritten(source);
  let strides = 0;
  const quicker = source.replace(TOKEN, (token) =>
    token.startsWith('.') && strides++ < MOST_STRIDES
      ? (token === '.+' ? '.' : '') + ANYTHING_IN_STRIDES
      : token,
  );
  // What a leading `.*` cannot find from the start, it cannot find from anywhere, but V8 would try every place.
  return compileAsWritten(/^\.[*+]/.test(source) ? `^${quicker}` : quicker);
}

export function compileWholeValue(source: string): RegExp {
  return compileAsWritten(`^(?:${source})$`);
}

export interface Matcher {
  readonly regex: RegExp;
  /** The name of each group by its number. */
  readonly names: readonly (string | undefined)[];
}

/** Turns named groups into numbered ones, which saves building a dictionary for every line. */
export function compileMatcher(source: string): Matcher {
  const names: (string | undefined)[] = [undefined];
  const numbered = source.replace(TOKEN, (token, name: string | undefined) => {
    if (!token.startsWith('(')) return token;
    names.push(name);
    return '(';
  });
  return { regex: compilePattern(source.includes('\\k<') ? source : numbered), names };
}

export function groupNames(source: string): string[] {
  return compileMatcher(source).names.filter((name) => name !== undefined);
}
