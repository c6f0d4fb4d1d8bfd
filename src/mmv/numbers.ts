import { SEMANTICS_CODES } from '../model/metric.js';
import { parseUnits, type UnitsName } from '../model/units.js';
import { fitsType } from '../model/values.js';
import { cellAt, isInteger, type Amount, type Cell } from './cells.js';
import { refuse } from './check.js';
import {
  warnOfUnknownMetricOptions,
  type Declaration,
  type Instances,
  type LabelNames,
  type Metric,
  type MetricOptions,
} from './declaration.js';
import type { NumberType } from './format.js';
import { Tracked, type Site } from './site.js';

type ValueOf<Type extends NumberType> = Type extends 'i64' | 'u64' ? bigint : number;

export interface Counter<Value = bigint> {
  /** Adds 1, or an amount that is not negative. */
  add(amount?: number | bigint): void;
  get(): Value;
}

export interface Gauge<Value = number> {
  set(value: number | bigint): void;
  /** Adds 1, or an amount of either sign. */
  add(amount?: number | bigint): void;
  /** Leaves it with no value. The file needs `sentinel: true`. */
  clear(): void;
  get(): Value | undefined;
}

export interface CounterOptions<
  Given extends Instances,
  Type extends NumberType,
  By extends LabelNames,
> extends MetricOptions<Given, By> {
  readonly type?: Type;
  readonly units?: UnitsName;
}

export interface GaugeOptions<
  Given extends Instances,
  Type extends NumberType,
  By extends LabelNames,
> extends CounterOptions<Given, Type, By> {
  /** `discrete` suits a value that seldom changes, such as a setting. */
  readonly semantics?: 'instant' | 'discrete';
}

/** A total that only rises: by default a `u64` count. */
export function counter<
  const Given extends Instances = undefined,
  Type extends NumberType = 'u64',
  const By extends LabelNames = undefined,
>(options: CounterOptions<Given, Type, By>): Declaration<Metric<Counter<ValueOf<Type>>, Given, By>> {
  warnOfUnknownMetricOptions('counter', options, ['type', 'units']);
  const { type = 'u64', units = 'count' } = options;
  checkType(type);
  return {
    options,
    parts: [{ type, semantics: SEMANTICS_CODES.counter, units: parseUnits(units) }],
    bind: (site) =>
      type === 'u64' && site.fixed ? new PlainCounterHandle(site) : new CounterHandle(site, type),
  };
}

/** A value that rises and falls: by default a `double` without units. */
export function gauge<
  const Given extends Instances = undefined,
  Type extends NumberType = 'double',
  const By extends LabelNames = undefined,
>(options: GaugeOptions<Given, Type, By>): Declaration<Metric<Gauge<ValueOf<Type>>, Given, By>> {
  warnOfUnknownMetricOptions('gauge', options, ['type', 'units', 'semantics']);
  const { type = 'double', units = 'none', semantics = 'instant' } = options;
  checkType(type);
  return {
    options,
    parts: [{ type, semantics: SEMANTICS_CODES[semantics], units: parseUnits(units), clearable: true }],
    bind: (site) => (site.sentinel ? new ClearableGaugeHandle(site, type) : new GaugeHandle(site, type)),
  };
}

function checkType(type: string): void {
  const known = ['i32', 'u32', 'i64', 'u64', 'float', 'double'];
  if (!known.includes(type)) refuse(`unknown type "${type}": use one of ${known.join(', ')}`);
}

const cellOf = (site: Site, type: NumberType): Tracked<Cell> =>
  new Tracked(site, (memory, slots) => cellAt(memory, slots[0].at, type, site.shared));

/** One NaN would spoil a total for good. */
const isAddable = (amount: Amount, whole: boolean): boolean =>
  (whole ? Number.isInteger(amount) : Number.isFinite(amount)) || typeof amount === 'bigint';

function refuseAmount(amount: Amount, whole: boolean): never {
  if (!isAddable(amount, false)) refuse(`cannot add ${amount}: it is not a finite number`);
  if (!isAddable(amount, whole)) refuse(`cannot add ${amount} to an integer; declare type: 'double'`);
  return refuse(`cannot add ${amount}: a counter never falls; use a gauge`);
}

class CounterHandle implements Counter<Amount> {
  private readonly cell: Tracked<Cell>;
  private readonly whole: boolean;
  private readonly zero: Amount;

  constructor(site: Site, type: NumberType) {
    this.cell = cellOf(site, type);
    this.zero = type === 'i64' || type === 'u64' ? 0n : 0;
    this.whole = isInteger(type);
  }

  add(amount: Amount = 1): void {
    if (!isAddable(amount, this.whole) || amount < 0) refuseAmount(amount, this.whole);
    this.cell.get().add(amount);
  }

  get(): Amount {
    return this.cell.ifPresent()?.get() ?? this.zero;
  }
}

/** The commonest update of all, which compiles to one machine addition. */
class PlainCounterHandle extends CounterHandle {
  // With `declare` it is assigned only once, so V8 can treat it as a constant.
  declare private readonly total: BigUint64Array;

  constructor(site: Site) {
    super(site, 'u64');
    const { memory, position } = site.findOrAdd();
    this.total = new BigUint64Array(memory, site.slotsAt(position)[0].at, 1);
  }

  override add(amount: Amount = 1): void {
    if (amount === 1) this.total[0]! += 1n;
    // V8 makes no BigInt for what it knows to be 32 bits.
    else if (typeof amount === 'number' && (amount & 0x7fffffff) === amount)
      this.total[0]! += BigInt(amount | 0);
    else super.add(amount);
  }
}

class GaugeHandle implements Gauge<Amount> {
  private readonly cell: Tracked<Cell>;
  private readonly whole: boolean;

  constructor(
    site: Site,
    private readonly type: NumberType,
  ) {
    this.cell = cellOf(site, type);
    this.whole = isInteger(type);
  }

  set(value: Amount): void {
    const fits = this.whole
      ? fitsType(this.type, value)
      : typeof value === 'number' || typeof value === 'bigint';
    if (!fits) refuse(`${value} does not fit a gauge of type ${this.type}`);
    this.cell.get().set(value);
  }

  add(amount: Amount = 1): void {
    if (!isAddable(amount, this.whole)) refuseAmount(amount, this.whole);
    this.cell.get().add(amount);
  }

  clear(): void {
    refuse('a gauge can be cleared only in a file opened with sentinel: true');
  }

  get(): Amount | undefined {
    return this.cell.ifPresent()?.get();
  }
}

/** "No value" is all eight bytes set, even for a type that uses only four of them. */
class ClearableGaugeHandle extends GaugeHandle {
  private readonly views: Tracked<{ bits: BigInt64Array; words: Int32Array }>;
  private readonly narrow: boolean;

  constructor(site: Site, type: NumberType) {
    super(site, type);
    this.views = new Tracked(site, (memory, slots) => ({
      bits: new BigInt64Array(memory, slots[0].at, 1),
      words: new Int32Array(memory, slots[0].at, 2),
    }));
    this.narrow = type === 'i32' || type === 'u32' || type === 'float';
  }

  override set(value: Amount): void {
    super.set(value);
    if (this.narrow) this.views.get().words[1] = 0;
  }

  override add(amount?: Amount): void {
    const { bits, words } = this.views.get();
    if (isClear(words)) Atomics.compareExchange(bits, 0, -1n, 0n);
    super.add(amount);
  }

  override clear(): void {
    this.views.ifPresent()?.bits.fill(-1n);
  }

  override get(): Amount | undefined {
    const words = this.views.ifPresent()?.words;
    return !words || isClear(words) ? undefined : super.get();
  }
}

const isClear = (words: Int32Array): boolean => words[0] === -1 && words[1] === -1;
