const POSITIONAL = /\$(?:\$|(\d+)|\{(\d+)\})/g;
const NAMED = /\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;

/** How many parameters a classic command needs. */
export function highestPosition(text: string): number {
  let highest = 0;
  for (const [, bare, braced] of text.matchAll(POSITIONAL)) {
    highest = Math.max(highest, Number(bare ?? braced ?? 0));
  }
  return highest;
}

/** Whether a classic command has `$0`. */
export function usesAllPositions(text: string): boolean {
  return [...text.matchAll(POSITIONAL)].some(([, bare, braced]) => Number(bare ?? braced) === 0);
}

/** Replaces `$1` and `${1}` by a value, `$0` by all of them and `$$` by `$`. */
export function fillPositions(text: string, values: readonly string[]): string {
  return text.replace(POSITIONAL, (_, bare?: string, braced?: string) => {
    const digits = bare ?? braced;
    if (digits === undefined) return '$';
    return Number(digits) === 0 ? values.join(' ') : (values[Number(digits) - 1] ?? '');
  });
}

/** Replaces `$name` and `${name}` where there is a value of that name. */
export function fillNames(word: string, values: ReadonlyMap<string, string>): string {
  return word.replace(
    NAMED,
    (whole, bare?: string, braced?: string) => values.get(bare ?? braced ?? '') ?? whole,
  );
}

export function namesIn(word: string): string[] {
  return [...word.matchAll(NAMED)].map(([, bare, braced]) => bare ?? braced ?? '');
}
