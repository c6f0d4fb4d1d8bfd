import type { Stats } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { shellQuote } from '../os/shell-quote.js';
import { Footprint } from './footprint.js';
import { errorAt, warningAt, type Problem } from './problem.js';
import { tracePath, weakStep, type Step } from './trace-path.js';

const MAX_FILE_BYTES = 1 << 20;
const MAX_ENTRIES = 2000;

const PASSING_ERRORS = ['EMFILE', 'ENFILE', 'ENOMEM', 'EIO', 'ESTALE'];
const LEFTOVER =
  /^\.|^#.*#$|~$|\.(bak|old|orig|rej|save|sw[op]|tmp|rpm(new|save|orig)|pac(new|save)|(dpkg|ucf)-[a-z]+)$/i;

export interface SourceFile {
  readonly path: string;
  readonly text: string;
}

/** What is on disk. */
export interface Scan {
  /** In the order of loading. One without text is a file or folder that could not be read or trusted. */
  readonly entries: (SourceFile | { readonly path: string; readonly text?: undefined })[];
  readonly folders: Set<string>;
  readonly problems: Problem[];
  readonly footprint: Footprint;
  /** Something could not be read for a reason that may pass by itself. */
  interrupted?: true;
  /** The first file or folder that we lack the rights to read, and root would not. */
  needsRoot?: string;
}

type Origin = 'named' | 'default' | 'listed';

export interface ScanOptions {
  readonly roots: readonly { path: string; origin: Origin }[];
  /** How to treat a file or folder that others can write. */
  readonly writable: Problem['severity'];
}

/** Where to look, given the value of `-c`. */
export function rootsFor(path: string | undefined): ScanOptions['roots'] {
  if (path !== undefined) return [{ path, origin: 'named' }];
  return [
    { path: join(pcpSetting('PCP_PMDAS_DIR'), 'pipe/pipe.conf'), origin: 'default' },
    { path: join(pcpSetting('PCP_SYSCONF_DIR'), 'pipe.conf.d'), origin: 'default' },
  ];
}

/** Reads every configuration file. Never rejects. */
export async function scanFiles({ roots, writable }: ScanOptions): Promise<Scan> {
  const scanner = new Scanner(writable);
  for (const { path, origin } of roots) await scanner.visit(path, origin);
  return scanner.scan;
}

export const readableFiles = (scan: Scan): SourceFile[] =>
  scan.entries.filter((entry) => entry.text !== undefined);

class Scanner {
  readonly scan: Scan = { entries: [], folders: new Set(), problems: [], footprint: new Footprint() };
  private readonly visited = new Set<string>();
  private readonly reportedWeak = new Set<string>();
  private listed = 0;

  constructor(private readonly writable: Problem['severity']) {}

  /** `realFolder` is where a listed path's folder turned out to be. The way there is already checked. */
  async visit(path: string, origin: Origin, realFolder?: string): Promise<void> {
    const steps: Step[] = [];
    try {
      const tracing = realFolder
        ? tracePath(basename(path), steps, realFolder)
        : tracePath(isAbsolute(path) ? path : `${process.cwd()}/${path}`, steps);
      const target = await tracing.finally(() => this.scan.footprint.addSteps(steps));
      // A second way to the same place, through a symlink, adds nothing.
      if (this.visited.has(target.path)) return;
      this.visited.add(target.path);
      await this.read(path, target, steps, origin);
    } catch (error) {
      if (PASSING_ERRORS.includes(errnoOf(error) ?? '')) this.scan.interrupted = true;
      const dangling = steps.some(
        (step) => step.stats?.isSymbolicLink() && basename(step.path) === basename(path),
      );
      if (errnoOf(error) === 'EACCES' && process.geteuid?.() !== 0) {
        this.scan.needsRoot ??= path;
        this.reject(path, `cannot be read: ${messageOf(error)}`, 'use sudo, or make it readable');
      } else if (errnoOf(error) !== 'ENOENT' || dangling) {
        this.reject(path, `cannot be read: ${messageOf(error)}`, 'mend it, or move it away');
      } else if (origin === 'named') {
        this.scan.problems.push(
          errorAt({ file: path, line: 0 }, 'no such file or folder', 'check the path after -c'),
        );
      }
    }
  }

  private async read(
    path: string,
    target: Required<Step>,
    steps: readonly Step[],
    origin: Origin,
  ): Promise<void> {
    const { stats } = target;
    if (!stats.isFile() && !stats.isDirectory()) {
      const report = origin === 'named' ? errorAt : warningAt;
      this.scan.problems.push(
        report({ file: path, line: 0 }, 'not a regular file or a folder', 'it is not read'),
      );
    } else if (!this.trusts(path, stats, steps)) {
      this.scan.entries.push({ path });
    } else if (stats.isDirectory()) {
      this.scan.footprint.addListedFolder(target);
      await this.readFolder(path, target.path);
    } else if (stats.size > MAX_FILE_BYTES) {
      this.reject(path, 'the file is over 1 MiB', 'split it into several files', 1);
    } else {
      const text = new TextDecoder().decode(await readFile(target.path));
      if (text.includes('\0'))
        this.reject(path, 'the file is not UTF-8 text', 'save it as UTF-8, not UTF-16', 1);
      else this.scan.entries.push({ path, text });
    }
  }

  private async readFolder(path: string, realPath: string): Promise<void> {
    const names = (await readdir(realPath)).filter((name) => !LEFTOVER.test(name)).sort();
    this.listed += names.length;
    if (this.listed > MAX_ENTRIES) {
      return this.reject(
        path,
        `there are over ${MAX_ENTRIES} files and folders`,
        'put more commands in each file',
      );
    }
    this.scan.folders.add(path);
    for (const name of names) await this.visit(join(path, name), 'listed', realPath);
  }

  private trusts(path: string, stats: Stats, steps: readonly Step[]): boolean {
    const weak = weakStep(steps, process.geteuid?.() ?? 0)?.path;
    if (weak === undefined) return true;
    if (!this.reportedWeak.has(weak)) {
      this.reportedWeak.add(weak);
      this.scan.problems.push({
        severity: this.writable,
        at: { file: path, line: stats.isFile() ? 1 : 0 },
        message: `${weak} is writable by others than root, so an agent running as root will not use it`,
        hint: `move the configuration, or run: chown -h root ${shellQuote(weak)}; chmod go-w ${shellQuote(weak)}`,
      });
    }
    return this.writable === 'warning';
  }

  private reject(path: string, message: string, hint: string, line = 0): void {
    this.scan.entries.push({ path });
    this.scan.problems.push(errorAt({ file: path, line }, message, hint));
  }
}
