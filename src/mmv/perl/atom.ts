import { cellAt, isInteger, type Amount, type Cell } from '../cells.js';
import { ElapsedCell } from '../elapsed-cell.js';
import type { Slot } from '../encode.js';
import type { MmvType } from '../format.js';
import { TextCell } from '../text-cell.js';

const MAX_TEXT_BYTES = 254;

/** As in C, toward zero. What has no whole part is undefined there, and 0 here. */
const truncate = (amount: Amount): Amount =>
  typeof amount === 'bigint' ? amount : Number.isFinite(+amount) ? Math.trunc(amount) : 0;

/** One value, with Perl's rules: an operation that does not suit its type does nothing. */
export class Atom {
  private readonly number?: Cell;
  private readonly text?: TextCell;
  private readonly elapsed?: ElapsedCell;
  private readonly whole: boolean = false;

  constructor(
    private readonly memory: ArrayBuffer,
    private readonly slot: Slot,
    private readonly type: MmvType,
  ) {
    if (type === 'string') this.text = new TextCell(memory, slot);
    else if (type === 'elapsed') this.elapsed = new ElapsedCell(memory, slot.at);
    else if (type !== 'unsupported')
      [this.number, this.whole] = [cellAt(memory, slot.at, type, false), isInteger(type)];
  }

  add(amount: Amount): void {
    if (this.number) this.number.add(this.whole ? truncate(amount) : amount);
    else if (this.elapsed) addElapsed(this.elapsed, BigInt(truncate(amount)));
  }

  set(value: Amount): void {
    this.number?.set(this.whole ? truncate(value) : value);
    this.elapsed?.set(BigInt(truncate(value)));
  }

  setText(text: string): void {
    if (Buffer.byteLength(text) <= MAX_TEXT_BYTES) this.text?.set(text);
  }

  startInterval(now: number): void {
    if (this.elapsed) this.add(-now);
  }

  /** Without a start, Perl would add all the time since 1970. */
  endInterval(now: number): void {
    if (this.elapsed?.openSince()) this.add(now);
  }

  /** The bytes of another value, read as this one's type. */
  reinterpret({ memory, slot }: Atom): Amount {
    const { type } = this;
    if (type === 'string' || type === 'unsupported') return 0;
    return cellAt(memory, slot.at, type === 'elapsed' ? 'i64' : type, false).get();
  }
}

/** A negative amount is the start of an interval, and any other ends it. */
function addElapsed(cell: ElapsedCell, amount: bigint): void {
  if (amount < 0n) cell.set(cell.get(), -amount);
  else cell.set(cell.get() + amount - cell.openSince());
}
