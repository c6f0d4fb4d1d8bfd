import { accessSync, constants } from 'node:fs';
import { basename, resolve } from 'node:path';
import { messageOf } from '../../model/errors.js';
import type { Labels } from '../../model/labels.js';
import { warnOfUnknownOptions } from '../../model/options.js';
import { checkWhole, MAX_INDOM_PART, refuse, warn } from '../check.js';
import { publishFile, type MappedFile } from '../file.js';
import { explainFolderError, inFolder, isPublisherRunning, type FolderOptions } from '../folder.js';
import { FLAGS } from '../format.js';
import { IdFile } from '../id-file.js';
import { checkName } from '../plan.js';
import { RegistryPlanner, type Placed } from './plan.js';
import { readRegistry, type Reading, type Registry } from './read.js';

export interface RegistryOptions extends FolderOptions {
  /** The metrics are `mmv.NAME.PROMETHEUS_NAME`. */
  readonly name: string;
  /** The file's id among the host's MMV files, from 1 to 2047. */
  readonly cluster: number;
  /** Milliseconds between copies: by default 1000. */
  readonly interval?: number;
  readonly labels?: Labels;
  /** The metrics go when this process ends or closes the bridge. By default their last values stay. */
  readonly process?: boolean;
}

const OPTIONS = ['name', 'cluster', 'interval', 'labels', 'process', 'folder', 'optional'];
const MAX_TIMER_MS = 2 ** 31 - 1;
/** An error's message may differ each time. */
const MAX_WARNINGS = 100;

export interface RegistryBridge extends Disposable {
  /** Empty if `optional` found nowhere to publish. */
  readonly path: string;
  /** Stops copying, and lets go of the file. */
  close(): void;
}

/**
 * Copies a prom-client registry to PCP, now and then at each interval. It does not keep the process alive.
 * It rejects if the first copy fails. A later failure is a warning, and the last values stay.
 */
export async function publishRegistry(registry: Registry, options: RegistryOptions): Promise<RegistryBridge> {
  const { name, cluster, interval = 1000 } = options;
  warnOfUnknownOptions('publishRegistry', options, OPTIONS);
  if (typeof registry?.getMetricsAsJSON !== 'function')
    refuse("publishRegistry needs one of prom-client's registries");
  if (typeof name !== 'string') refuse('publishRegistry needs a name');
  checkName(name);
  checkWhole('the cluster', cluster, 1, MAX_INDOM_PART);
  checkWhole('the interval, in milliseconds,', interval, 1, MAX_TIMER_MS);
  const bridge = inFolder(options, (folder) => new Bridge(registry, folder, options));
  const close = (): void => bridge?.close();
  try {
    await bridge?.copy();
  } catch (error) {
    close();
    throw error;
  }
  bridge?.repeat(interval);
  return { path: bridge?.path ?? '', close, [Symbol.dispose]: close };
}

/** A file is laid out for just the series that exist. When they change, a new one replaces it, with its values in place. */
class Bridge {
  readonly path: string;
  private readonly ids: IdFile;
  private readonly planner: RegistryPlanner;
  private readonly warned = new Set<string>();
  private published: { file: MappedFile; shape: string; placed: ReadonlyMap<number, Placed> } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly registry: Registry,
    private readonly folder: string,
    { name, cluster, labels, process }: RegistryOptions,
  ) {
    try {
      // Now, as a registry that is still empty has no file to write.
      accessSync(folder, constants.W_OK);
    } catch (error) {
      throw explainFolderError(folder, error);
    }
    this.path = resolve(folder, name);
    this.ids = new IdFile(this.path);
    const base = { name, cluster, labels, flags: process ? FLAGS.process : 0 };
    this.planner = new RegistryPlanner(base, this.ids, (message) => this.warnOnce(message));
  }

  async copy(): Promise<void> {
    const snapshot = await readRegistry(this.registry);
    if (this.isClosed) return;
    const standing = this.published?.file.standing();
    // In a deploy, the old process must not take the name back from the new one, unless that has ended.
    if (standing === 'replaced' && isPublisherRunning(this.folder, basename(this.path)))
      return this.warnOnce('another process has taken this name, so nothing is published');
    const readings = snapshot.families.flatMap((family) => family.readings);
    const shape = JSON.stringify(snapshot.labels) + readings.map(shapeOf).join('\n');
    if (standing === 'current' && shape === this.published?.shape) return this.store(readings);
    const { spec, placed } = this.planner.plan(snapshot);
    const old = this.published;
    this.published =
      placed.length === 0
        ? undefined
        : {
            file: publishFile(this.folder, spec, false),
            shape,
            placed: new Map(placed.map((each) => [readings.indexOf(each.reading), each])),
          };
    old?.file.close();
  }

  repeat(interval: number): void {
    // The next is timed from the end of this one, so that slow collectors do not pile up.
    const again = (): void =>
      void this.copy()
        .catch((error) => this.warnOnce(`the last values stay: ${messageOf(error)}`))
        .then(() => this.repeat(interval));
    if (!this.isClosed) this.timer = setTimeout(again, interval).unref();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.ids.close();
    this.published?.file.close();
  }

  private store(readings: readonly Reading[]): void {
    const { file, placed } = this.published!;
    const values = new Float64Array(file.memory);
    for (const [index, { item, kept }] of placed) {
      const { samples } = readings[index]!;
      file.slots.get(item)!.forEach(({ at }, slot) => (values[at / 8] = samples[kept[slot]!]!.value));
    }
  }

  private warnOnce(message: string): void {
    if (this.warned.has(message) || this.warned.size >= MAX_WARNINGS) return;
    this.warned.add(message);
    warn(`${this.path}: ${message}`);
  }
}

/** All that decides the file's layout. No instance's name has a space. */
const shapeOf = ({ name, semantics, hasInstances, samples }: Reading): string =>
  [name, semantics, hasInstances, ...samples.map(({ instance }) => instance)].join(' ');
