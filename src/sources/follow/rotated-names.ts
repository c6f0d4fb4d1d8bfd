const SUFFIX = /^[._-](\d[\d._:T-]*|old|bak)$/;
// Only a dot and a number, or a date, before the extension: `worker-2.log` is more likely a log of its own.
const INFIX = /^(?:\.\d+|[._-]\d{4}[\d._:T-]*)(\.[A-Za-z]+)$/;

/** The names that rotation could have turned into this one: `app.log` for `app.log.1` or `app-20260131.log`. */
export function namesBeforeRotation(name: string): string[] {
  return [...name.matchAll(/(?<!^)[._-]/g)].flatMap(({ index }) => {
    const [stem, rest] = [name.slice(0, index), name.slice(index)];
    if (SUFFIX.test(rest)) return [stem];
    const extension = INFIX.exec(rest)?.[1];
    return extension ? [stem + extension] : [];
  });
}

/** Such a file holds lines that were read before, in a form that would be counted as junk. */
export function isCompressed(name: string): boolean {
  return /\.(gz|bz2|xz|zst|lz4|lzo?|zip|Z)$/.test(name);
}
