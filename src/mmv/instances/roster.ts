import type { Labels } from '../../model/labels.js';
import { OVERFLOW } from '../../model/series-key.js';
import { refuse, textFault } from '../check.js';
import type { InstanceDomain, Part } from '../declaration.js';
import type { MappedFile } from '../file.js';
import { HEADER } from '../format.js';
import type { IdFile } from '../id-file.js';
import { withLock } from '../lock.js';
import { capacityOf, slotsOf, type PlannedMetric } from '../plan.js';
import { TextCell } from '../text-cell.js';
import { LabelPool } from './label-pool.js';
import { bucketName, InstanceNames } from './names.js';
import { InstanceTable } from './table.js';

/** The domain itself, or the buckets of a histogram over it, which gain and lose instances along with it. */
interface Indom {
  readonly serial: number;
  readonly table: InstanceTable;
  readonly buckets?: Part['buckets'];
}

/**
 * The instances of one domain, as the file has them now. The file has values for all that there may be, so adding one
 * only names a position. No value moves, and no other writer or reader has to wait.
 */
export class Roster {
  private names = new InstanceNames();
  private removals = 0;
  private readonly metrics: readonly PlannedMetric[];
  private readonly by: readonly string[] | undefined;
  /** Undefined if the domain has no room, and so never changes. */
  private readonly table: InstanceTable | undefined;
  private readonly indoms: readonly Indom[];
  private readonly labels: LabelPool;

  constructor(
    private readonly file: MappedFile,
    private readonly ids: IdFile,
    private readonly domain: InstanceDomain,
    allMetrics: readonly PlannedMetric[],
  ) {
    this.metrics = allMetrics.filter((metric) => metric.domain === domain);
    this.by = this.metrics[0]?.by;
    this.labels = new LabelPool(file);
    const histograms = this.metrics.flatMap(({ parts }) => parts.filter(({ buckets }) => buckets));
    this.indoms = [{ serial: domain.serial, buckets: undefined }, ...histograms].map(
      ({ serial, buckets }) => ({
        serial,
        buckets,
        table: new InstanceTable(file.memory, file.indoms.get(serial)!, buckets?.length ?? 1),
      }),
    );
    if (capacityOf(domain) > domain.names.length) this.table = this.indoms[0]!.table;
    domain.names.forEach((name, index) => this.names.add(name, index));
  }

  isDeclared(name: string): boolean {
    return (this.names.indexOf(name) ?? Infinity) < this.domain.names.length;
  }

  /** The position of its values. */
  find(name: string): number | undefined {
    if (this.isDeclared(name)) return this.names.indexOf(name);
    const { table } = this;
    if (!table) return undefined;
    // A closed file is blank memory, in which any position does as well as another.
    if (!this.file.isOpen()) return 0;
    // What others have added can be read without the lock, but a removal, even one just now, moves the list.
    if (table.removals === this.removals) this.readAdded(table);
    const position = this.positionOf(name);
    return table.removals === this.removals ? position : this.exclusively(() => this.positionOf(name));
  }

  /** One that cannot be added gives `overflow` or the fallback, or else throws. */
  findOrAdd(name: string, labels: Labels = {}): { name: string; position: number } {
    const position = this.find(name) ?? (this.hasRoomFor(name) ? this.addIfSound(name, labels) : undefined);
    if (position !== undefined) return { name, position };
    const standIn = this.by ? OVERFLOW : this.domain.fallback;
    return this.findOrAdd(standIn ?? refuse(`the instance "${name}" ${this.fault(name)}`));
  }

  remove(name: string): boolean {
    if (this.isDeclared(name))
      refuse(`the instance "${name}" is declared, and only added ones can be removed`);
    if (!this.file.isOpen() || this.find(name) === undefined) return false;
    return this.exclusively(() => {
      const index = this.names.indexOf(name);
      if (index === undefined) return false;
      const own = this.table!;
      const last = own.count - 1;
      this.names.add(own.nameAt(last), index);
      this.names.delete(name);
      for (const { serial, table } of this.indoms) this.labels.takeBack(serial, table.remove(index, last));
      this.removals = own.removals;
      this.announce();
      return true;
    });
  }

  private positionOf(name: string): number | undefined {
    const index = this.names.indexOf(name);
    return index === undefined ? undefined : this.table?.positionAt(index);
  }

  /** Runs `work` while no other writer can change the list, and with all their changes read. */
  private exclusively<Result>(work: () => Result): Result {
    const { lock } = this.file;
    const caughtUp = (): Result => {
      this.catchUp(this.table!);
      return work();
    };
    return lock ? withLock(lock, caughtUp) : caughtUp();
  }

  private catchUp(table: InstanceTable): void {
    if (this.removals !== table.removals) this.names = new InstanceNames();
    this.removals = table.removals;
    this.readAdded(table);
  }

  private readAdded(table: InstanceTable): void {
    for (let index = this.names.size; index < table.count; index++)
      this.names.add(table.nameAt(index), index);
  }

  private hasRoomFor(name: string): boolean {
    const kept = this.by && name !== OVERFLOW && !this.names.has(OVERFLOW) ? 1 : 0;
    return this.names.size + kept < capacityOf(this.domain);
  }

  private fault(name: string): string | undefined {
    if (!this.hasRoomFor(name))
      return `has no room among ${capacityOf(this.domain)}; give an instanceDomain a higher max, or a fallback`;
    const isTooLong = (bucket: { name: string }): boolean =>
      textFault(bucketName(name, bucket.name)) !== undefined;
    return (
      this.names.fault(name) ??
      (this.indoms.some(({ buckets }) => buckets?.some(isTooLong))
        ? 'is too long to name its buckets'
        : undefined)
    );
  }

  private addIfSound(name: string, labels: Labels): number | undefined {
    return this.exclusively(
      () => this.positionOf(name) ?? (this.fault(name) ? undefined : this.add(name, labels)),
    );
  }

  private add(name: string, given: Labels): number {
    const labels =
      this.by && name === OVERFLOW ? Object.fromEntries(this.by.map((label) => [label, OVERFLOW])) : given;
    const unnumbered = this.indoms.flatMap(
      ({ serial, buckets }) =>
        buckets?.map((bucket) => ({
          serial,
          name: bucketName(name, bucket.name),
          labels: { ...labels, ...bucket.labels },
        })) ?? { serial, name, labels },
    );
    const ids = this.ids.instanceIds(unnumbered.map((instance) => instance.name));
    const instances = unnumbered.map((instance, index) => ({ ...instance, id: ids[index]! }));
    const index = this.names.size;
    // If there is a choice, not the position that was freed just now, which a reader or writer may still be on.
    const vacant = index + ((this.removals >>> 0) % (capacityOf(this.domain) - index));
    const position = this.table!.positionAt(vacant);
    this.resetValues(position);
    this.labels.give(instances);
    // The domain's own table is the one that other writers go by, so it comes last.
    for (const { serial, table } of this.indoms.toReversed())
      table.add(
        index,
        vacant,
        instances.filter((instance) => instance.serial === serial),
      );
    this.names.add(name, index);
    this.announce();
    return position;
  }

  private resetValues(position: number): void {
    const { memory, slots } = this.file;
    for (const metric of this.metrics) {
      const empty = metric.parts[0]?.startsEmpty ? -1n : 0n;
      for (const slot of slotsOf(slots, metric, position)) {
        if (slot.textAt) new TextCell(memory, slot).set('');
        else new BigInt64Array(memory, slot.at, 2).set([empty, 0n]);
      }
    }
  }

  /** A new generation makes the agent read the instances again. One copy sets both, as it skips a file while they differ. */
  private announce(): void {
    const generations = new BigUint64Array(this.file.memory, HEADER.generations, 2);
    const next = generations[0]! + 1n;
    generations.set(BigUint64Array.of(next, next));
  }
}
