const YEAR = String.raw`(?:19|20)\d\d`;
const MONTH = '(?:0[1-9]|1[0-2])';
// Year first, with at least a month or a week; day or month first; a two-digit year; seconds since the epoch.
const DATES = [
  String.raw`${YEAR}[._-]?W?[0-5]\d`,
  String.raw`[0-3]\d[._-]?[0-3]\d[._-]?${YEAR}`,
  String.raw`\d\d[._-]?${MONTH}[._-]?[0-3]\d`,
  String.raw`[12]\d{9}`,
];
const DATE = String.raw`[._-](?:${DATES.join('|')})[\d._:T-]*`;

// A number needs a dot before it: `worker-2` and `app-8080.log` are more likely logs of their own.
const SUFFIX = new RegExp(String.raw`^(?:\.\d+|${DATE}|[._-](?:old|bak))(?:\.(?:old|bak|log))?$`);
const INFIX = new RegExp(String.raw`^(?:\.\d{1,3}|${DATE})(\.[A-Za-z]+)$`);
const COMPRESSED = /\.(gz|bz2|xz|zst|lz4|lzma|lzo?|zip|Z)$/;

/** The names that rotation could have turned into this one: `app.log` for `app.log.1.gz` or `app-20260131.log`. */
export function namesBeforeRotation(name: string): string[] {
  const plain = nameBeforeCompression(name);
  const names = [...plain.matchAll(/(?<!^)[._-]/g)].flatMap(({ index }) => {
    const [stem, rest] = [plain.slice(0, index), plain.slice(index)];
    const extension = INFIX.exec(rest)?.[1];
    return [...(extension ? [stem + extension] : []), ...(SUFFIX.test(rest) ? [stem] : [])];
  });
  return plain === name ? names : [...names, plain];
}

/** The 2 of `app.log.2.gz`, or 0. Of files with one time, the higher is the older. */
export function rotationNumber(name: string): number {
  return Number(/\.(\d{1,3})(?:\.[A-Za-z]\w*)*$/.exec(name)?.[1] ?? 0);
}

export function nameBeforeCompression(name: string): string {
  return name.replace(COMPRESSED, '');
}

export function isCompressed(name: string): boolean {
  return COMPRESSED.test(name);
}
