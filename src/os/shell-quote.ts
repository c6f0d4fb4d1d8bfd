/** One word of a shell command that stands for exactly this text. */
export function shellQuote(text: string): string {
  return /^[\w%+,./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
