// Regexes are JavaScript's. People bring them from Go, Python and PCRE, so the commonest spellings of those work too.

/** An escape, a class with any POSIX classes in it, a group of Python's, a repeat count, or a lone bracket. */
export const REGEX_TOKEN =
  /\\[pP](?:\{[^}]{1,64}\}|[LMNPSZC])|\\.|\[(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\(\?P(?:<|=\w+\))|\{\d+(?:,\d*)?\}|[{}\]]/gs;
export const CLASS_TOKEN = /\[:\^?[a-z]+:\]|\\[pP](?:\{[^}]{1,64}\}|[LMNPSZC])|\\./gs;
const LEADING_FLAGS = /^\(\?([ims]+)\)/;

/** Each ends in a range, so that a dash after it stays a dash. */
export const POSIX_CLASSES: Readonly<Record<string, string>> = {
  '[:alnum:]': 'A-Za-z0-9',
  '[:alpha:]': 'A-Za-z',
  '[:ascii:]': String.raw`\x00-\x7f`,
  '[:blank:]': String.raw`\t-\t - `,
  '[:cntrl:]': String.raw`\x7f\x00-\x1f`,
  '[:digit:]': '0-9',
  '[:graph:]': '!-~',
  '[:lower:]': 'a-z',
  '[:print:]': ' -~',
  '[:punct:]': String.raw`!-/:-@\[-\x60{-~`,
  '[:space:]': String.raw`\t-\r - `,
  '[:upper:]': 'A-Z',
  '[:word:]': 'A-Z_a-z0-9',
  '[:xdigit:]': 'A-Fa-f0-9',
};

export interface NativeRegex {
  readonly source: string;
  readonly flags: string;
}

/** Whether the token is a Unicode property, such as `\p{L}` or `\pL`. */
const isProperty = (token: string): boolean => /^\\[pP]./s.test(token);

/** A rule's regex as JavaScript spells it. `.` matches any character, so that it crosses a record's lines. */
export function toNative(written: string): NativeRegex {
  const [prefix = '', given = ''] = LEADING_FLAGS.exec(written) ?? [];
  const body = written.slice(prefix.length);
  const isUnicode = body.match(CLASS_TOKEN)?.some(isProperty) ?? false;
  const byLine = given.includes('m');

  // Properties need the `u` flag, which refuses the needless escapes and lone brackets that people write.
  const escape = (token: string): string => {
    if (isProperty(token)) return property(token);
    const isNeedless = isUnicode && /^\\[ -/:-@[-`{-~]$/.test(token);
    return isNeedless ? `\\x${token.charCodeAt(1).toString(16)}` : token;
  };
  const source = body.replace(REGEX_TOKEN, (token) => {
    if (token === '\\A') return byLine ? '(?<![^])' : '^';
    if (token === '\\z') return byLine ? '(?![^])' : '$';
    if (token.startsWith('\\')) return escape(token);
    if (token.startsWith('(')) return token === '(?P<' ? '(?<' : `\\k<${token.slice(4, -1)}>`;
    if (!token.startsWith('[')) return isUnicode && token.length === 1 ? `\\${token}` : token;
    const members = token.slice(1).replace(CLASS_TOKEN, (member) => POSIX_CLASSES[member] ?? escape(member));
    return `[${isUnicode ? members.replace(/(\\[dswDSW]|\\[pP]\{[^}]*\})-/g, '$1\\-') : members}`;
  });
  return { source, flags: [...new Set(`s${given}${isUnicode ? 'u' : ''}`)].join('') };
}

/** Elsewhere a script goes by its name alone, as in `\p{Greek}`. */
function property(token: string): string {
  const name = token.slice(2).replace(/[{}]/g, '');
  try {
    return new RegExp(`${token.slice(0, 2)}{${name}}`, 'u').source;
  } catch {
    return `${token.slice(0, 2)}{Script=${name}}`;
  }
}
