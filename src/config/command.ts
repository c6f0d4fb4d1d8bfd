import type { Location } from '../access/rule.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import type { Capability } from '../os/capabilities.js';

export interface Parameter {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'path';
  readonly help?: string;
  readonly default?: string;
  /** A regular expression for the whole value. */
  readonly pattern?: string;
  readonly choices?: readonly string[];
  readonly min?: number;
  readonly max?: number;
  /** The folder that a `path` must stay in. */
  readonly under?: string;
}

/** Each key is the `journalctl` option of its name. */
export interface JournalFilter {
  readonly unit?: string | readonly string[];
  readonly identifier?: string | readonly string[];
  readonly priority?: string;
}

/** Lines that are read rather than printed by a command. */
export type Following = { readonly kind: 'follow'; readonly from: 'start' | 'end' } & (
  | { readonly patterns: readonly string[]; readonly journal?: undefined }
  | { readonly patterns: readonly []; readonly journal: JournalFilter }
);

/** Where a command's lines come from. */
export type Action =
  /** Shell text in which `$1` and the like are replaced. */
  | { readonly kind: 'classic'; readonly text: string }
  /** Shell text left untouched, with the parameters in its environment. */
  | { readonly kind: 'shell'; readonly text: string }
  | { readonly kind: 'argv'; readonly argv: readonly string[] }
  | Following;

/** When it runs. A followed file or journal is `always`. */
export type Start =
  | { readonly kind: 'request' }
  | { readonly kind: 'always' }
  | { readonly kind: 'every'; readonly ms: number }
  | { readonly kind: 'cron'; readonly pattern: string };

/** What a command's processes are held to, beyond being its user. */
export interface Confinement {
  /** Exactly these, and no way to gain more. Without the key, whatever the user has or can get. */
  readonly capabilities?: readonly Capability[];
  /** For each process. `memory` is in bytes, and `cpu` in whole seconds. */
  readonly limits?: { readonly memory?: number; readonly cpu?: number; readonly nice?: number };
}

/** One command of either file format, as plain data. */
export interface Command extends Confinement {
  readonly name: string;
  readonly at: Location;
  readonly help: string;
  readonly user: string;
  readonly action: Action;
  readonly start: Start;
  readonly parameters: readonly Parameter[];
  /** Added to the user's `HOME`, `USER`, `LOGNAME`, `SHELL` and a system `PATH`. Names are shell identifiers. */
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** Whether readers get stderr too. */
  readonly stderr: boolean;
  readonly pty: boolean;
  /** Infinity for no limit. Absent on a scheduled command whose limit is its next turn. */
  readonly timeoutMs?: number;
  readonly maxRunning: number;
  readonly stopSignal: NodeJS.Signals;
  readonly overflow: 'wait' | 'drop';
  /** Only on an always-on command that has `metrics`. */
  readonly extraction?: ExtractionSpec;
}

/** A command with its parameters filled in. */
export interface Invocation {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The accepted values by name, for the audit log. */
  readonly parameters: Readonly<Record<string, string>>;
}

/** The JSON in `pipe.command.usage`. */
export interface Usage extends Confinement {
  readonly help: string;
  /** A classic command takes its parameters by position only, and any number of spare ones. */
  readonly format: 'classic' | 'yaml';
  readonly start: Start['kind'] | 'follow';
  readonly params: readonly Parameter[];
}
