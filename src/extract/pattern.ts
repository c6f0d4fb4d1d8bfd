/** A user's regex. A line holds no newline, so `.` may as well match CR and Unicode's separators too. */
export function compilePattern(source: string): RegExp {
  return new RegExp(source, 's');
}

export function compileWholeValue(source: string): RegExp {
  return compilePattern(`^(?:${source})$`);
}

export function groupNames(source: string): string[] {
  // The empty branch comes first, so the user's pattern never runs.
  return Object.keys(compilePattern(`|${source}`).exec('')?.groups ?? {});
}
