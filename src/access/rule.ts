/** Stands for every user, group or command. */
export const ANY = '*';

export interface Location {
  readonly file: string;
  /** From 1, or 0 where the path has no lines, as with a folder. */
  readonly line: number;
}

export interface Rule {
  readonly effect: 'allow' | 'disallow';
  /** `everyone` is YAML's `allow: everyone`, which alone admits a caller with no uid. Its name is `*`. */
  readonly subject: 'user' | 'group' | 'everyone';
  readonly name: string;
  readonly command: string;
  readonly at: Location;
  /** Marks the `allow user root` that every YAML command has without saying so. */
  readonly implicit?: true;
}

export const formatLocation = ({ file, line }: Location): string => (line > 0 ? `${file}:${line}` : file);

/** A rule as a classic file would spell it. */
export function formatRule({ effect, subject, name, command }: Rule): string {
  return `${effect} ${subject === 'everyone' ? subject : `${subject} ${name}`} : ${command}`;
}
