import type { SampleKind } from './sample.js';

export interface Example {
  /** Its name in `examples/`. */
  readonly file: string;
  /** Text that this program writes and others do not. The rules must fit the sample as well. */
  readonly sign: RegExp;
  /** For a log that several programs share: how many of its lines must have the sign. */
  readonly share?: number;
  /** By default, any. */
  readonly kinds?: readonly SampleKind[];
  /** It is read whole on a schedule. */
  readonly isState?: boolean;
}

const REQUEST = /\[\d\d\/\w{3}\/\d{4}:[^\]]{8,20}\] "/;
const state = { isState: true, kinds: ['file', 'run'] } as const;

/** In the order in which they are tried. */
export const EXAMPLES: readonly Example[] = [
  { file: 'haproxy.yaml', sign: / haproxy\[\d+\]: \S+ \[\S+\] \S+ \S+ (-?\d+\/){4}/ },
  { file: 'postfix.yaml', sign: / postfix[\w/-]{0,60}\[\d+\]: /, share: 0.5 },
  { file: 'sshd.yaml', sign: / sshd(-session)?\[\d+\]: /, share: 0.1 },
  { file: 'postgresql.yaml', sign: / (LOG|STATEMENT): {2}\S/ },
  { file: 'mariadb.yaml', sign: /^# Query_time: /m },
  // The combined format is the same for both, but for Apache's microseconds at the end and its dash for no bytes.
  { file: 'apache.yaml', sign: /" \d{3} (- |\d+ "[^"\n]*" "[^"\n]*" \d+$)/m },
  { file: 'nginx.yaml', sign: REQUEST },
  { file: 'apache.yaml', sign: REQUEST },
  { file: 'java.yaml', sign: /^\tat [\w$./]+/m },
  { file: 'python.yaml', sign: /^Traceback \(most recent call last\):$/m },
  {
    file: 'nagios.yaml',
    sign: /^(?![\d[])[^|\n]{0,40}\b(OK|WARNING|CRITICAL|UNKNOWN)\b[^|]{0,4000}\|[^=|\n]{1,100}=[-\dU]/,
    ...state,
  },
  { file: 'ps.yaml', sign: /^S +RSS +NLWP +COMMAND\n/, ...state },
  {
    file: 'lsblk.yaml',
    sign: /^\{\s*"blockdevices": \[\s*\{\s*"name": ?"[^"]*",\s*"type": ?"\w+",\s*"size": ?\d+,\s*"ro"/,
    ...state,
  },
  { file: 'df.yaml', sign: /^Filesystem +(1K|1024)-blocks +Used +Available /, ...state },
  { file: 'iostat.yaml', sign: /^Device .* rkB\/s .* wkB\/s .*%util$/m, kinds: ['stream'] },
];

/** For a container's log whose contents nothing else fits. */
export const WRAPPER_EXAMPLES = { docker: 'docker.yaml', cri: 'cri.yaml' } as const;
