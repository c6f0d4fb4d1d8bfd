/** Enough of a file's content to know it again: its first bytes, and the last ones before `end`. In base64. */
export interface Fingerprint {
  readonly head: string;
  readonly tail: string;
  readonly end: number;
}

export interface Place {
  /** The start of the first line that has not been counted. */
  readonly offset: number;
  /** What the lines before it mean for those after, such as a header's column names. */
  readonly table?: unknown;
}

/** Where reading goes on in a file that is not open. */
export interface Position extends Fingerprint, Place {
  /** The name that it was followed under, with symlinks resolved. It may have been renamed since. */
  readonly path: string;
  /**
   * In decimal. The device is left out, since its number may change at a reboot and `path` implies it.
   * Absent once the file was truncated: the content can then turn up only in a copy.
   */
  readonly inode?: string;
}

/** All that a follower needs to go on where another stopped. */
export interface Bookmark {
  readonly pattern: string;
  /** Every file that had a followed name before this time, in ms since the epoch, has been seen. */
  readonly seenUntil: number;
  readonly positions: readonly Position[];
}
