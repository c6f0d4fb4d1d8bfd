/** Stands for every user, group or command. */
export const ANY = '*';

export interface Location {
  readonly file: string;
  readonly line: number;
}

export interface Rule {
  readonly effect: 'allow' | 'disallow';
  /** `everyone` is YAML's `allow: everyone`, which alone admits a caller with no uid. Its name is `*`. */
  readonly subject: 'user' | 'group' | 'everyone';
  readonly name: string;
  readonly command: string;
  readonly at: Location;
}
