import { SEMANTICS_CODES } from '../model/metric.js';
import { parseUnits, type UnitsName } from '../model/units.js';
import { fitsType } from '../model/values.js';
import { cellAt, isInteger, type Amount, type Cell } from './cells.js';
import { refuse } from './check.js';
import type { Declaration, Instances, Metric, MetricOptions, Place } from './declaration.js';
import type { NumberType } from './format.js';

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
> extends MetricOptions<Given> {
  readonly type?: Type;
  readonly units?: UnitsName;
}

export interface GaugeOptions<Given extends Instances, Type extends NumberType> extends CounterOptions<
  Given,
  Type
> {
  /** `discrete` suits a value that seldom changes, such as a setting. */
  readonly semantics?: 'instant' | 'discrete';
}

/** A total that only rises: by default a `u64` count. */
export function counter<const Given extends Instances = undefined, Type extends NumberType = 'u64'>(
  options: CounterOptions<Given, Type>,
): Declaration<Metric<Counter<ValueOf<Type>>, Given>> {
  const { type = 'u64', units = 'count' } = options;
  checkType(type);
  return {
    options,
    parts: [{ type, semantics: SEMANTICS_CODES.counter, units: parseUnits(units) }],
    bind: (place) =>
      type === 'u64' && !place.shared ? new PlainCounterHandle(place) : new CounterHandle(place, type),
  };
}

/** A value that rises and falls: by default a `double` without units. */
export function gauge<const Given extends Instances = undefined, Type extends NumberType = 'double'>(
  options: GaugeOptions<Given, Type>,
): Declaration<Metric<Gauge<ValueOf<Type>>, Given>> {
  const { type = 'double', units = 'none', semantics = 'instant' } = options;
  checkType(type);
  return {
    options,
    parts: [{ type, semantics: SEMANTICS_CODES[semantics], units: parseUnits(units), clearable: true }],
    bind: (place) => (place.sentinel ? new ClearableGaugeHandle(place, type) : new GaugeHandle(place, type)),
  };
}

function checkType(type: string): void {
  const known = ['i32', 'u32', 'i64', 'u64', 'float', 'double'];
  if (!known.includes(type)) refuse(`unknown type "${type}": use one of ${known.join(', ')}`);
}

const cellOf = ({ memory, slots, shared }: Place, type: NumberType): Cell =>
  cellAt(memory, slots[0].at, type, shared);

/** One NaN would spoil a total for good. */
const isAddable = (amount: Amount, whole: boolean): boolean =>
  (whole ? Number.isInteger(amount) : Number.isFinite(amount)) || typeof amount === 'bigint';

function refuseAmount(amount: Amount, whole: boolean): never {
  if (!isAddable(amount, false)) refuse(`cannot add ${amount}: it is not a finite number`);
  if (!isAddable(amount, whole)) refuse(`cannot add ${amount} to an integer; declare type: 'double'`);
  return refuse(`cannot add ${amount}: a counter never falls; use a gauge`);
}

class CounterHandle implements Counter<Amount> {
  private readonly cell: Cell;
  private readonly whole: boolean;

  constructor(place: Place, type: NumberType) {
    this.cell = cellOf(place, type);
    this.whole = isInteger(type);
  }

  add(amount: Amount = 1): void {
    if (!isAddable(amount, this.whole) || amount < 0) refuseAmount(amount, this.whole);
    this.cell.add(amount);
  }

  get(): Amount {
    return this.cell.get();
  }
}

/** The commonest update of all, which compiles to one machine addition. */
class PlainCounterHandle extends CounterHandle {
  // With `declare` it is assigned only once, so V8 can treat it as a constant.
  declare private readonly total: BigUint64Array;

  constructor(place: Place) {
    super(place, 'u64');
    this.total = new BigUint64Array(place.memory, place.slots[0].at, 1);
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
  private readonly cell: Cell;
  private readonly whole: boolean;

  constructor(
    place: Place,
    private readonly type: NumberType,
  ) {
    this.cell = cellOf(place, type);
    this.whole = isInteger(type);
  }

  set(value: Amount): void {
    const fits = this.whole
      ? fitsType(this.type, value)
      : typeof value === 'number' || typeof value === 'bigint';
    if (!fits) refuse(`${value} does not fit a gauge of type ${this.type}`);
    this.cell.set(value);
  }

  add(amount: Amount = 1): void {
    if (!isAddable(amount, this.whole)) refuseAmount(amount, this.whole);
    this.cell.add(amount);
  }

  clear(): void {
    refuse('a gauge can be cleared only in a file opened with sentinel: true');
  }

  get(): Amount | undefined {
    return this.cell.get();
  }
}

/** "No value" is all eight bytes set, even for a type that uses only four of them. */
class ClearableGaugeHandle extends GaugeHandle {
  private readonly bits: BigInt64Array;
  private readonly words: Int32Array;
  private readonly narrow: boolean;

  constructor(place: Place, type: NumberType) {
    super(place, type);
    this.bits = new BigInt64Array(place.memory, place.slots[0].at, 1);
    this.words = new Int32Array(place.memory, place.slots[0].at, 2);
    this.narrow = type === 'i32' || type === 'u32' || type === 'float';
  }

  override set(value: Amount): void {
    super.set(value);
    if (this.narrow) this.words[1] = 0;
  }

  override add(amount?: Amount): void {
    if (this.isClear()) Atomics.compareExchange(this.bits, 0, -1n, 0n);
    super.add(amount);
  }

  override clear(): void {
    this.bits[0] = -1n;
  }

  override get(): Amount | undefined {
    return this.isClear() ? undefined : super.get();
  }

  private isClear(): boolean {
    return this.words[0] === -1 && this.words[1] === -1;
  }
}
