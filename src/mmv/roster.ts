import { refuse, textFault } from './check.js';
import type { InstanceDomain } from './declaration.js';
import type { IndomPlace } from './encode.js';
import type { MappedFile } from './file.js';
import { HEADER, readText, STRING_BYTES } from './format.js';
import { bucketName, InstanceNames } from './instance-names.js';
import { withLock } from './lock.js';
import { capacityOf, type PlannedMetric } from './plan.js';

/**
 * The instances of one domain, as the file has them now. The file has entries for all that there may ever be, so
 * adding one only names it and raises a count. No value moves, and no other writer or reader has to wait.
 */
export class Roster {
  private readonly names = new InstanceNames();
  private readonly bytes: Buffer;
  private readonly words: Int32Array;
  private readonly place: IndomPlace;
  /** The buckets of each histogram over this domain, which gain instances along with it. */
  private readonly histograms: readonly { place: IndomPlace; buckets: readonly { name: string }[] }[];

  constructor(
    private readonly file: MappedFile,
    private readonly domain: InstanceDomain,
    metrics: readonly PlannedMetric[],
  ) {
    this.bytes = Buffer.from(file.memory);
    this.words = new Int32Array(file.memory);
    this.place = file.indoms.get(domain.serial)!;
    this.histograms = metrics
      .flatMap((metric) => (metric.domain === domain ? metric.parts : []))
      .flatMap(({ serial, buckets }) => (buckets ? { place: file.indoms.get(serial)!, buckets } : []));
    for (const name of domain.names) this.names.add(name);
  }

  find(name: string): number | undefined {
    const { positions } = this.names;
    // Another thread or process may have added some.
    while (positions.size < Atomics.load(this.words, this.place.countAt / 4)) {
      this.names.add(readText(this.bytes, this.place.namesAt + positions.size * STRING_BYTES, STRING_BYTES));
    }
    return positions.get(name);
  }

  findOrAdd(name: string): number {
    const { lock } = this.file;
    const found = this.find(name);
    if (found !== undefined) return found;
    return lock && !this.isFull() ? withLock(lock, () => this.find(name) ?? this.add(name)) : this.add(name);
  }

  private isFull(): boolean {
    return this.names.positions.size >= capacityOf(this.domain);
  }

  private add(name: string): number {
    const { positions } = this.names;
    const { fallback } = this.domain;
    const fault = this.fault(name);
    if (fault)
      return fallback === undefined ? refuse(`the instance "${name}" ${fault}`) : positions.get(fallback)!;
    const position = positions.size;
    for (const { place, buckets } of this.histograms) {
      this.append(
        place,
        position * buckets.length,
        buckets.map((bucket) => bucketName(name, bucket.name)),
      );
    }
    this.append(this.place, position, [name]);
    this.names.add(name);
    this.announce();
    return position;
  }

  private fault(name: string): string | undefined {
    if (this.isFull())
      return `has no room among ${capacityOf(this.domain)}; give an instanceDomain a higher max, or a fallback`;
    const isTooLong = (bucket: { name: string }): boolean =>
      textFault(bucketName(name, bucket.name)) !== undefined;
    return (
      this.names.fault(name) ??
      (this.histograms.some(({ buckets }) => buckets.some(isTooLong))
        ? 'is too long to name its buckets'
        : undefined)
    );
  }

  private append({ namesAt, countAt }: IndomPlace, first: number, names: readonly string[]): void {
    names.forEach((name, index) => this.bytes.write(`${name}\0`, namesAt + (first + index) * STRING_BYTES));
    Atomics.store(this.words, countAt / 4, first + names.length);
  }

  /** A new generation makes the agent read the instances again. One copy sets both, as it skips a file while they differ. */
  private announce(): void {
    const generations = new BigUint64Array(this.file.memory, HEADER.generations, 2);
    const next = generations[0]! + 1n;
    generations.set(BigUint64Array.of(next, next));
  }
}
