/** A user's regex. A line holds no newline, so `.` may as well match CR and Unicode's separators too. */
export function compilePattern(source: string): RegExp {
  return new RegExp(source, 's');
}

export function compileWholeValue(source: string): RegExp {
  return compilePattern(`^(?:${source})$`);
}

export interface Matcher {
  readonly regex: RegExp;
  /** The name of each group by its number. */
  readonly names: readonly (string | undefined)[];
}

// An escape, a class, or the opening of a group that captures.
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?!\?)|\(\?<([^=!][^>]*)>/gs;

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
