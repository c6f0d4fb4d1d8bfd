import { toNative, type NativeRegex } from './dialects.js';
import type { Fields } from './fields.js';

// An escape, a class, the opening of a group that captures, or a greedy run of anything.
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\((?!\?)|\(\?<([^=!][^>]*)>|\.[*+](?!\?)/gs;

/** Tries the same lengths as `.*`, in the same order, but V8 gets through them in a third of the time. */
const ANYTHING_IN_STRIDES = '(?:........)*(?:....)?(?:..)?.?';
/** Compiling cannot be interrupted, and takes long with many. */
const MOST_STRIDES = 8;

/** A rule's regex, with nothing done for speed. */
export function compileAsWritten(written: string): RegExp {
  const { source, flags } = toNative(written);
  return new RegExp(source, flags);
}

/** Finds what `compileAsWritten` would, sooner. */
export function compilePattern(written: string): RegExp {
  return quicken(toNative(written));
}

function quicken({ source, flags }: NativeRegex): RegExp {
  // A lookbehind is matched backwards, which would put the strides out of order.
  if (/\(\?<[=!]/.test(source)) return new RegExp(source, flags);
  let strides = 0;
  const quicker = source.replace(TOKEN, (token) =>
    token.startsWith('.') && strides++ < MOST_STRIDES
      ? (token === '.+' ? '.' : '') + ANYTHING_IN_STRIDES
      : token,
  );
  // What a leading `.*` cannot find from the start, it cannot find from anywhere, but V8 would try every place.
  return new RegExp(/^\.[*+]/.test(source) ? `^${quicker}` : quicker, flags);
}

/** For a regex that is JavaScript's alone, such as a parameter's `pattern`. */
export function compileWholeValue(source: string, flags = 's'): RegExp {
  return new RegExp(flags.includes('m') ? `(?<![^])(?:${source})(?![^])` : `^(?:${source})$`, flags);
}

/** For `when` and `unless`. */
export function compileCondition(written: string): RegExp {
  const { source, flags } = toNative(written);
  return compileWholeValue(source, flags);
}

export interface Matcher {
  readonly regex: { exec(text: string): Fields | null };
  /** The name of each group by its number. */
  readonly names: readonly (string | undefined)[];
}

/** Turns named groups into numbered ones, which saves building a dictionary for every record. */
export function compileMatcher(written: string): Matcher {
  const { source, flags } = toNative(written);
  const names: (string | undefined)[] = [undefined];
  const numbered = source.replace(TOKEN, (token, name: string | undefined) => {
    if (!token.startsWith('(')) return token;
    names.push(name);
    return '(';
  });
  return { regex: quicken({ source: source.includes('\\k<') ? source : numbered, flags }), names };
}

export function groupNames(source: string): string[] {
  return compileMatcher(source).names.filter((name) => name !== undefined);
}
